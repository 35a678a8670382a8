// The browsers and WebDrivers that the tests run in.
import { attempt, installFromCondaForge, isProgram, stop, useCached, which } from "./shell.mjs";

const onMac = process.platform === "darwin";

/** @returns {string | undefined} */
function findChromium() {
  const apps = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  const programs = ["chromium", "chromium-browser", "google-chrome"].map(which);
  return [process.env.CHROMIUM, ...programs, ...apps].find((path) => path && isProgram(path));
}

/** Leaves the browser's path in `CHROMIUM`, where the page tests look for it. */
export function ensureChromium() {
  if (!(findChromium() && which("chromedriver")) && process.getuid?.() === 0 && which("apt-get")) {
    console.error("Installing chromium and chromium-driver with apt-get");
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    const packages = ["chromium", "chromium-driver", "fonts-dejavu-core"];
    attempt("apt-get", ["update", "-qq"]);
    attempt("apt-get", ["install", "-y", "-qq", "--no-install-recommends", ...packages], {
      env,
      stdio: ["ignore", "ignore", "inherit"],
    });
  }
  const how = onMac
    ? "brew install --cask google-chrome chromedriver"
    : "sudo apt-get install chromium chromium-driver";
  const chromium = findChromium();
  if (!chromium || !which("chromedriver")) stop(`Install Chromium and its driver: ${how}`);
  process.env.CHROMIUM = chromium;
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
