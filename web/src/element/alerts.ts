// What the page says when storage or the engine fails, each with its ways on.
import { messageOf, nameOf } from "../engine/errors.js";
import { freeName } from "../engine/slot.js";
import { Workspace } from "../engine/workspace.js";
import type { SaveFailure } from "./autosave.js";
import { download } from "./download.js";
import type { Host } from "./host.js";
import type { Alert, Scene } from "./scene.js";
import { exportSalvage, exportWorkspace } from "./workspace-zip.js";

type Way = Alert["ways"][number];

function keepAs(host: Host, label: string, wanted: string): Way {
  if (!host.offersWorkspaces) return exporting(host);
  const keep = async () => {
    const [{ scene }, name] = [host, await freeName(wanted)];
    if (scene) await host.keep(scene, name);
    scene?.note({
      command: label,
      text: `This is now the workspace "${name}". Click "Saved" for the others.`,
      isError: false,
    });
  };
  return [label, keep];
}

function exporting(host: Host): Way {
  return ["Export as a zip", () => host.scene && exportWorkspace(host.scene)];
}

/** A workspace could not be opened. It is left as it is, and the page goes on in memory. */
export async function withoutStorage(
  host: Host,
  name: string,
  error: unknown,
): Promise<{ workspace: Workspace; alert: Alert }> {
  if (nameOf(error) === "LockedError") {
    const text = "This workspace is open in another tab. What you see here is a copy, in memory only.";
    const ways: Way[] = [
      keepAs(host, "Keep the copy", `${name} copy`),
      ["Discard the copy and take over", () => host.reopen("take over")],
    ];
    return { workspace: await Workspace.copyOf(name), alert: { text, ways } };
  }
  // The save may well be sound, as when the quota is too full even to claim it.
  const copy = await Workspace.copyOf(name).catch(() => undefined);
  if (copy?.driver.engine.hasCluster()) {
    const text = `This workspace could not be opened for saving, so this is a copy, in memory only. (${messageOf(error)})`;
    return {
      workspace: copy,
      alert: { text, ways: [["Discard the copy and try again", () => host.reopen("again")], exporting(host)] },
    };
  }
  const workspace = await Workspace.open("memory");
  const untouched = "It is left as it is. What you see here is a new cluster, in memory only.";
  const keep = keepAs(host, "Keep this one", "workspace");
  const alerts: Record<string, Alert> = {
    DataError: {
      text: `${messageOf(error)} ${untouched}`,
      ways: [["Export what can be read", () => exportSalvage(workspace.bindings, name)], keep],
    },
    VersionError: { text: `A newer Logarium saved this workspace. ${untouched}`, ways: [keep] },
  };
  const other: Alert = ["SecurityError", "NotSupportedError"].includes(nameOf(error))
    ? {
        text: `This browser lets nothing be stored here, so the cluster is in memory only. (${messageOf(error)})`,
        ways: [exporting(host)],
      }
    : {
        text: `The workspace could not be opened. (${messageOf(error)}) ${untouched}`,
        ways: [["Try again", () => host.reopen("again")], exporting(host)],
      };
  return { workspace, alert: alerts[nameOf(error)] ?? other };
}

export function saveAlert(scene: Scene, { kind, text }: SaveFailure): Alert {
  const { host } = scene;
  const name = scene.workspace.slot?.name ?? "workspace";
  const ways: Record<typeof kind, Way[]> = {
    taken: [
      keepAs(host, "Keep this as a copy", `${name} copy`),
      ["Discard this and take it back", () => host.reopen("take over")],
    ],
    cleared: [["Save it again", () => host.keep(scene, name)]],
    forked: [
      ["Save this one instead", () => scene.workspace.save().then(() => scene.autosave.soon(0))],
      keepAs(host, "Keep both", name),
      ["Discard this one", () => host.reopen("take over")],
    ],
    other: [["Try now", () => scene.autosave.soon(0)]],
  };
  const isEnough = kind === "forked" || (kind === "taken" && !host.offersWorkspaces);
  return { text, ways: isEnough ? ways[kind] : [...ways[kind], exporting(host)] };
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
