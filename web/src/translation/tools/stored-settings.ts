// A topic's or a broker's settings, with where each value comes from, as DescribeConfigs gives them.
import type { Catalog } from "../../engine/types.js";

export interface Synonym {
  source: string;
  name: string;
  value: string;
}

/** The one that holds comes first. */
export function brokerSynonyms({ settings, known }: Catalog, name: string, broker: string): Synonym[] {
  const defaultValue = known.find(([scope, each]) => scope === "cluster" && each === name)?.[3];
  const sources: [string, string | undefined][] = [
    ["DYNAMIC_BROKER_CONFIG", settings[broker]?.[name]],
    ["DYNAMIC_DEFAULT_BROKER_CONFIG", settings.defaults?.[name]],
    ["STATIC_BROKER_CONFIG", settings.properties?.[name]],
    ["DEFAULT_CONFIG", defaultValue],
  ];
  return sources.flatMap(([source, value]) => (value === undefined ? [] : { source, name, value }));
}

/** By their names, in order. */
export function topicSettings(catalog: Catalog, topic: string): [string, Synonym[]][] {
  const all = catalog.known.filter(([scope]) => scope === "topic");
  return all
    .sort(([, one], [, other]) => (one < other ? -1 : 1))
    .map(([, name, , defaultValue]) => {
      const value = catalog.settings[`topic ${topic}`]?.[name];
      const own = value === undefined ? [] : [{ source: "DYNAMIC_TOPIC_CONFIG", name, value }];
      const brokerName = catalog.known.find(([scope, each]) => scope === "cluster" && each === name)?.[2];
      const inherited = brokerName ? brokerSynonyms(catalog, brokerName, "") : [];
      return [
        name,
        [...own, ...(inherited.length > 0 ? inherited : [{ source: "DEFAULT_CONFIG", name, value: defaultValue }])],
      ];
    });
}
