// A view keeps its nodes in several lists. These gather them.
import type { ClusterView, ConsumerView, NodeView } from "../engine/types.js";

export function serversOf({ brokers, controllers }: ClusterView): NodeView[] {
  return [...brokers, ...controllers.map(({ node }) => node)];
}

export function consumersOf({ consumers, groups }: ClusterView): ConsumerView[] {
  return [...consumers, ...groups.flatMap((group) => group.members)];
}

export function nodesOf(view: ClusterView): NodeView[] {
  return [...serversOf(view), ...[...view.producers, ...consumersOf(view)].map(({ node }) => node)];
}
