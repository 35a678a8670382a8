// A server's page, without a browser.
import { once } from "node:events";
import { decode, encode } from "@msgpack/msgpack";
import WebSocket from "ws";

export const VIEW = {
  window: 30,
  focus: null,
  withInternalTopics: false,
  firstPartition: 0,
  search: "",
  withMessages: true,
  hopsSince: 0,
  expanded: [],
  expandsAll: true,
  windowEnds: {},
};

export async function openTab(address, options = { origin: new URL(address).origin }) {
  const socket = new WebSocket(new URL("socket", address), options).on("error", () => {});
  await once(socket, "open");
  const waiting = new Map();
  let nextId = 0;
  socket.on("message", (bytes) => {
    const reply = decode(bytes);
    waiting.get(reply.id)?.(reply);
  });
  const call = (name, ...given) =>
    new Promise((resolve) => {
      waiting.set(nextId, resolve);
      socket.send(encode({ id: nextId++, name, given }));
    });
  return { socket, call };
}
