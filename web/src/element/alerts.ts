// What the page says when storage or the engine fails, each with its ways on.
import { freeName } from "../engine/locked-store.js";
import { download } from "./download.js";
import type { SaveFailure } from "./keeping/autosave.js";
import type { Obstacle } from "./keeping/opening.js";
import type { Alert, Scene } from "./scene.js";
import type { SceneSwitcher } from "./scene-switcher.js";
import { exportSalvage, exportWorkspace } from "./workspace-zip.js";

type Way = Alert["ways"][number];

function exporting(switcher: SceneSwitcher): Way {
  return ["Export as a zip", () => switcher.scene && exportWorkspace(switcher.scene)];
}

export function otherTabAlert(switcher: SceneSwitcher, text: string): Alert {
  return { text, ways: [["Use it here instead", () => switcher.reopen("take over")]], endsWithFirstAct: true };
}

export function obstacleAlert(switcher: SceneSwitcher, { kind, text, place }: Obstacle): Alert {
  if (kind === "locked") return otherTabAlert(switcher, text);
  const ways: Record<typeof kind, Way[]> = {
    blocked: [exporting(switcher)],
    damaged: [["Export what can be read", () => switcher.scene && exportSalvage(switcher.scene, place)]],
    newer: [],
    other: [["Try again", () => switcher.reopen("again")], exporting(switcher)],
  };
  return { text, ways: ways[kind] };
}

export function saveAlert({ switcher, autosave }: Scene, { kind, text }: SaveFailure): Alert | undefined {
  // The header says "In memory only", and there is nothing to try.
  if (kind === "blocked") return undefined;
  const retry: Way =
    kind === "cleared" ? ["Save it again", () => autosave.again()] : ["Try now", () => autosave.soon(0)];
  return { text, ways: [retry, exporting(switcher)] };
}

export function crashAlert(
  switcher: SceneSwitcher,
  script: string,
  hasRestarted: boolean,
  reopen: () => unknown,
): Alert {
  const ways: Way[] = [["Download the script that led to it", () => download("crash.scenario", new Blob([script]))]];
  const fresh: Way = ["New workspace", async () => switcher.go({ workspace: await freeName("workspace") })];
  if (!hasRestarted)
    ways.push(["Start again", reopen], ...(switcher.savesWork && switcher.offersWorkspaces ? [fresh] : []));
  const sequel = hasRestarted ? " The cluster has restarted from its last save." : "";
  return {
    text: `Logarium's engine crashed. That is a bug in Logarium, not something that Kafka does.${sequel}`,
    ways,
  };
}
