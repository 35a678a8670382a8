import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests/page",
  reporter: "list",
  // Tests spend part of their time waiting for motion and timers, so it takes three to fill two cores.
  workers: 3,
  // Tests import the library from dist/, which Playwright would otherwise pass through Babel.
  build: { external: ["**/dist/**"] },
  fullyParallel: true,
  timeout: 60_000,
  expect: { timeout: 15_000 },
  use: {
    actionTimeout: 15_000,
    viewport: { width: 1440, height: 900 },
    launchOptions: {
      executablePath: process.env.CHROMIUM_SHELL ?? process.env.CHROMIUM,
      args: ["--disable-background-networking"],
    },
  },
});
