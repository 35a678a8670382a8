// Hands the person a picture of what their scene shows.
import { download } from "../element/download.js";
import type { Scene } from "../element/scene.js";
import { type Picture, pictureOfCluster } from "../picture/index.js";
import { dataAddress } from "./snippets.js";

/** As wide as a slide, so that the clients stand beside the logs. */
const WIDTH = 1100;
const PIXELS_PER_POINT = 2;

async function asPng(picture: Picture): Promise<Blob> {
  const image = Object.assign(new Image(), { src: dataAddress(picture) });
  await image.decode();
  const canvas = new OffscreenCanvas(picture.width * PIXELS_PER_POINT, picture.height * PIXELS_PER_POINT);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/png" });
}

export async function savePicture(scene: Scene, format: "svg" | "png", theme: "light" | "dark"): Promise<void> {
  scene.player.pause();
  const { comparison, ui, story } = scene;
  const runs = comparison?.runs.map(({ value, driver }) => ({
    title: `${comparison.choice.label}: ${value}`,
    driver,
  })) ?? [{ driver: scene.driver }];
  const picture = await pictureOfCluster(
    runs,
    ui,
    { ...story, caption: scene.sharedCaption },
    { width: WIDTH, theme, paintsControls: false },
  );
  download(
    `logarium.${format}`,
    format === "png" ? await asPng(picture) : new Blob([picture.svg], { type: "image/svg+xml" }),
  );
}
