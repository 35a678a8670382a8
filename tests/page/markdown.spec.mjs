// Figures in posts that real site generators have built.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Eleventy from "@11ty/eleventy";
import highlighting from "@11ty/eleventy-plugin-syntaxhighlight";
import { compile } from "@mdx-js/mdx";
import { build } from "esbuild";
import remarkLogarium from "logarium/remark";
import { expect, library, records, test } from "./fixtures.mjs";

const SCRIPT = `cluster brokers=1 controllers=1

topic create t partitions=2
produce t partition=1 keys=ann,bo values=order-{n} count=3

say "**Three** < four & \`five\`"
expect topic t records<=3`;

const POST = `# A post

<logarium-playground src="/figure.scenario" focus="t-1"></logarium-playground>

Between.

\`\`\`logarium
# figure focus=t-1 controls="jumps"
${SCRIPT}
\`\`\`

\`\`\`js
const stays = true;
\`\`\`
`;

async function expectBothFigures(page) {
  await expect(page.locator(".caption p")).toHaveText(["Three < four & five", "Three < four & five"]);
  await expect(records(page)).toHaveCount(6);
  await expect(page.locator(".partition")).toHaveCount(2);
  await expect(page.locator("pre:visible")).toHaveText(["const stays = true;"]);
  await expect(page.getByRole("button", { name: "+1h" })).toHaveCount(1);
}

test.beforeEach(({ site }) => site.put("/figure.scenario", SCRIPT));

for (const plugins of [[], [highlighting]]) {
  test(`Eleventy, ${plugins.length > 0 ? "with" : "without"} its highlighter`, async ({ page, site }) => {
    const folder = mkdtempSync(join(tmpdir(), "logarium-"));
    writeFileSync(join(folder, "post.md"), `${library(site)}\n\n${POST}`);
    const config = (eleventy) => plugins.map((plugin) => eleventy.addPlugin(plugin));
    const [built] = await new Eleventy(folder, join(folder, "site"), { config, quietMode: true }).toJSON();
    rmSync(folder, { recursive: true });
    await page.goto(site.add(built.content));
    await expectBothFigures(page);
  });
}

/** The post's HTML as a server renders it, and the script with which React takes that over. */
async function buildMdx(remarkPlugins) {
  const post = String(await compile(POST, { remarkPlugins })).replace("export default function", "function");
  const bundle = async (code) => {
    const stdin = {
      contents: `import { createElement } from "react";\n${post}\n${code}`,
      resolveDir: import.meta.dirname,
    };
    return (await build({ stdin, bundle: true, write: false, format: "esm" })).outputFiles[0].text;
  };
  const server = await bundle(`import { renderToString } from "react-dom/server.edge";
    export default renderToString(createElement(MDXContent));`);
  const client = await bundle(`import { hydrateRoot } from "react-dom/client";
    hydrateRoot(document.querySelector("main"), createElement(MDXContent));`);
  return { html: (await import(`data:text/javascript,${encodeURIComponent(server)}`)).default, client };
}

test("MDX, as a static page", async ({ page, site }) => {
  await page.goto(site.add(library(site) + (await buildMdx([])).html));
  await expectBothFigures(page);
});

test("MDX with the remark plugin, taken over by React", async ({ page, site }) => {
  const { html, client } = await buildMdx([remarkLogarium]);
  site.add(client, {}, "/client.js");
  const complaints = [];
  page.on("console", (line) => line.type() === "error" && !line.text().includes("404") && complaints.push(line.text()));
  await page.goto(site.add(`${library(site)}<main>${html}</main><script type="module" src="/client.js"></script>`));
  await expectBothFigures(page);
  expect(complaints).toEqual([]);
});
