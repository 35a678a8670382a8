// The scene as a snippet for someone else's page, with a preview.
import { html, type TemplateResult } from "lit/html.js";
import { messageOf } from "../../engine/errors.js";
import { VIEWS } from "../layout.js";
import { linkCode, siteUrl } from "../links.js";
import type { Scene } from "../scene.js";
import { copyable } from "../views/widgets.js";
import { quoted } from "../words.js";

export function embedCard(scene: Scene): () => TemplateResult {
  scene.player.pause();
  const site = siteUrl();
  if (!site)
    return () =>
      html`<p>A figure loads Logarium from a web server, and this page is not on one. Put the dist folder on your site, open it there, and embed from that page.</p>`;
  let code: string;
  try {
    code = linkCode(scene);
  } catch (error) {
    return () => html`<p>${messageOf(error)}</p>`;
  }
  const script = [
    scene.engine.script(),
    ...(scene.ui.arrangement === "broker" ? ["view map"] : []),
    ...(scene.ui.arrangement !== "broker" && (scene.ui.showsFollowers || scene.ui.expanded.size > 0)
      ? ["view replicas"]
      : []),
    ...(scene.sharedCaption ? [`say ${quoted(scene.sharedCaption)}`] : []),
  ]
    .join("\n")
    .trim();
  const chosen = { views: ["log", "time"], isFrame: false, height: 0 };
  const choose = (change: Partial<typeof chosen>) => {
    Object.assign(chosen, change);
    scene.redraw();
  };
  const toggle = (name: string) =>
    choose({ views: VIEWS.filter((each) => chosen.views.includes(each) !== (each === name)) });
  const snippet = () => {
    const view = chosen.views.join(" ");
    const height = `height:${chosen.height || 600}px`;
    if (chosen.isFrame)
      return `<iframe title="A live Kafka cluster" src="${site}embed.html?view=${chosen.views.join()}#run=${code}" loading="lazy" style="width:100%;${height};border:0"></iframe>`;
    const start = `<script type="module" src="${site}logarium.js"></script>\n<logarium-playground view="${view}" style="display:block;min-${height}"`;
    // A record's text could end the tag early. As a link, the script holds nothing that HTML reads.
    if (script.includes("<")) return `${start} link="${code}"></logarium-playground>`;
    return `${start}>\n  <script type="text/logarium">\n${script.replace(/^/gm, "    ")}\n  </script>\n</logarium-playground>`;
  };
  const preview = document.createElement("logarium-playground");
  preview.append(Object.assign(document.createElement("script"), { type: "text/logarium", textContent: script }));
  new ResizeObserver(() => preview.isConnected && choose({ height: preview.clientHeight })).observe(preview);
  const kind = (label: string, isFrame: boolean) =>
    html`<label class="check"><input type="radio" name="kind" .checked=${chosen.isFrame === isFrame} @change=${() => choose({ isFrame })} />${label}</label>`;
  return () => {
    if (preview.getAttribute("view") !== chosen.views.join(" ")) preview.setAttribute("view", chosen.views.join(" "));
    return html`<div class="row wide" role="group" aria-label="Views">
        ${VIEWS.map((name) => html`<label class="check"><input type="checkbox" .checked=${chosen.views.includes(name)} @change=${() => toggle(name)} />${name}</label>`)}
      </div>
      <div class="row">${kind("With a script tag", false)}${kind("As an iframe, for sites that allow no scripts", true)}</div>
      ${copyable("Snippet", snippet(), 4)}
      <p><small>Readers load Logarium from ${site.href}, so publish it at an address that they can reach.</small></p>
      ${preview}`;
  };
}
