// What the page says when storage or the engine fails, each with its ways on.
import { freeName } from "../engine/slot.js";
import { download } from "./download.js";
import type { Host } from "./host.js";
import type { SaveFailure } from "./keeping/autosave.js";
import type { Obstacle } from "./keeping/opening.js";
import type { Alert, Scene } from "./scene.js";
import { exportSalvage, exportWorkspace } from "./workspace-zip.js";

type Way = Alert["ways"][number];

function exporting(host: Host): Way {
  return ["Export as a zip", () => host.scene && exportWorkspace(host.scene)];
}

export function otherTabAlert(host: Host, text: string): Alert {
  return { text, ways: [["Use it here instead", () => host.reopen("take over")]], endsWithFirstAct: true };
}

export function obstacleAlert(host: Host, { kind, text, place }: Obstacle): Alert {
  if (kind === "locked") return otherTabAlert(host, text);
  const ways: Record<typeof kind, Way[]> = {
    blocked: [exporting(host)],
    damaged: [["Export what can be read", () => host.scene && exportSalvage(host.scene, place)]],
    newer: [],
    other: [["Try again", () => host.reopen("again")], exporting(host)],
  };
  return { text, ways: ways[kind] };
}

export function saveAlert({ host, autosave }: Scene, { kind, text }: SaveFailure): Alert | undefined {
  // The header says "In memory only", and there is nothing to try.
  if (kind === "blocked") return undefined;
  const retry: Way =
    kind === "cleared" ? ["Save it again", () => autosave.again()] : ["Try now", () => autosave.soon(0)];
  return { text, ways: [retry, exporting(host)] };
}

export function crashAlert(host: Host, script: string, hasRestarted: boolean, reopen: () => unknown): Alert {
  const ways: Way[] = [["Download the script that led to it", () => download("crash.scenario", new Blob([script]))]];
  const fresh: Way = ["New workspace", async () => host.go({ workspace: await freeName("workspace") })];
  if (!hasRestarted) ways.push(["Start again", reopen], ...(host.savesWork && host.offersWorkspaces ? [fresh] : []));
  const sequel = hasRestarted ? " The cluster has restarted from its last save." : "";
  return {
    text: `Logarium's engine crashed. That is a bug in Logarium, not something that Kafka does.${sequel}`,
    ways,
  };
}
