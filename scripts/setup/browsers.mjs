// The browsers and WebDrivers that the tests run in.
import { installFromCondaForge, installWithApt, isProgram, stop, useCached, which } from "./shell.mjs";

const onMac = process.platform === "darwin";

/** @returns {string | undefined} */
function findChromium() {
  const apps = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  const programs = ["chromium", "chromium-browser", "google-chrome"].map(which);
  return [process.env.CHROMIUM, ...programs, ...apps].find((path) => path && isProgram(path));
}

/** Leaves the browser's path in `CHROMIUM`, where the page tests look for it. */
export function ensureChromium() {
  if (!(findChromium() && which("chromedriver"))) installWithApt(["chromium", "chromium-driver", "fonts-dejavu-core"]);
  const how = onMac
    ? "brew install --cask google-chrome chromedriver"
    : "sudo apt-get install chromium chromium-driver";
  const chromium = findChromium();
  if (!chromium || !which("chromedriver")) stop(`Install Chromium and its driver: ${how}`);
  process.env.CHROMIUM = chromium;
}

/**
 * Chromium without its windows and toolbars, which is what Playwright itself would download. A test starts in it in half
 * the time. Leaves its path in `CHROMIUM_SHELL`, if it can be had.
 */
export function offerChromiumShell() {
  if (process.env.CHROMIUM_SHELL) return;
  if (!which("chromium-headless-shell")) installWithApt(["chromium-headless-shell"]);
  const shell = which("chromium-headless-shell");
  if (shell) process.env.CHROMIUM_SHELL = shell;
}

export function ensureFirefox() {
  const hasFirefox = which("firefox") || isProgram("/Applications/Firefox.app/Contents/MacOS/firefox");
  if (hasFirefox && which("geckodriver")) return;
  if (useCached("firefox", "geckodriver")) return;
  if (installFromCondaForge("firefox", ["firefox", "geckodriver"])) return;
  if (hasFirefox) stop("Install Firefox's driver: cargo install geckodriver");
  stop(
    `Install Firefox and its driver: ${onMac ? "brew install firefox geckodriver" : "sudo apt-get install firefox-esr && cargo install geckodriver"}`,
  );
}

/** Only Linux has a WebKit that needs no one at the screen. Without it, its test is skipped and says so. */
export function offerWebKit() {
  if (!which("WebKitWebDriver") || !which("xvfb-run")) installWithApt(["webkit2gtk-driver", "xvfb", "xauth"]);
}
