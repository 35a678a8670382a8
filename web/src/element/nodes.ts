// A view keeps its nodes in several lists. These gather them, and find the links between them.
import type { ClusterView, ConsumerView, Link, NodeView } from "../engine/types.js";

export function serversOf({ brokers, controllers }: ClusterView): NodeView[] {
  return [...brokers, ...controllers.map(({ node }) => node)];
}

export function consumersOf({ consumers, groups }: ClusterView): ConsumerView[] {
  return [...consumers, ...groups.flatMap((group) => group.members)];
}

/** Those that a command can send through. */
export function simulatedProducers({ producers }: Pick<ClusterView, "producers">): string[] {
  return producers.filter(({ node }) => node.clientId === null).map(({ node }) => node.name);
}

/** A real client may write and read. It is then drawn twice, and its name alone stands for its box as a consumer. */
export function producerAnchor(name: string): string {
  return `producer ${name}`;
}

export function nodesOf(view: ClusterView): NodeView[] {
  return [...serversOf(view), ...[...view.producers, ...consumersOf(view)].map(({ node }) => node)];
}

export function linkBetween({ links }: ClusterView, one: string, other: string): Link | undefined {
  return links.find(({ ends }) => one !== other && ends.includes(one) && ends.includes(other));
}

export function linkInWords({ ends: [first, second], isCut: [there, back], delayMs }: Link): string {
  if (there && back) return `The link between ${first} and ${second} is cut.`;
  if (there || back) return `Nothing from ${there ? first : second} reaches ${there ? second : first}.`;
  return `${first} and ${second} are connected${delayMs > 0 ? `, and each message takes ${delayMs} ms longer` : ""}.`;
}
