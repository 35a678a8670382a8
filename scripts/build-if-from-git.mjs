// To install from git, npm clones the repository, runs `npm install` there, and packs the result. That needs dist/.
// This is `postprepare` because npm warns everyone who installs a tarball that has a `prepare` script.
// A plain `npm install` in a checkout also runs it, and should not wait for a build.

/** npm's package fetcher sets this for the install in its clone. `npm run test:git` depends on it. */
const isInstallFromGit = process.env._PACOTE_NO_PREPARE_ !== undefined;
if (isInstallFromGit) await import("./build.mjs");
