// The page's own scene, with no element around it. Nothing is drawn, played or saved.
import type { Engine } from "../../engine/logarium.js";
import { Autosave } from "../element/keeping/autosave.js";
import { Keeper } from "../element/keeping/keeper.js";
import { UnsavedWork } from "../element/keeping/unsaved-work.js";
import { Scene } from "../element/scene.js";
import type { SceneSwitcher } from "../element/scene-switcher.js";
import type { Bindings } from "../engine/load.js";
import { Workspace } from "../engine/workspace.js";

/** `bindings` are used only to run a script and to read a file. `onError` hears what a live figure would show as one. */
export function stillScene(bindings: Bindings | undefined, engine: Engine, onError = (_: unknown) => {}): Scene {
  const switcher: Partial<SceneSwitcher> = {
    savesWork: false,
    keptLabels: [],
    unsavedWork: new UnsavedWork(),
    redraw: () => {},
    emit: (name, detail) => name === "error" && onError(detail),
    onCrash: (_, error) => onError(error),
  };
  // The workspace has a driver of its own, so whoever else watches the engine goes on hearing of it.
  const keeper = new Keeper(new Workspace(bindings as Bindings, engine), { kind: "link", name: "" }, "memory");
  return new Scene(switcher as SceneSwitcher, new Autosave(keeper));
}
