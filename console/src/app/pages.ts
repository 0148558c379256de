import type { ComponentType } from "preact";
import type { IconName } from "../ui/Icon";

export interface Page {
  name: string;
  title: string;
  icon: IconName;
  load: () => Promise<{ default: ComponentType }>;
  /** It takes over what the other such page was looking at. */
  sharesScope?: boolean;
}

export const PAGES: [Page, ...Page[]] = [
  {
    name: "explore",
    title: "Explore",
    icon: "search",
    sharesScope: true,
    load: () => import("../pages/explore/Explore"),
  },
  {
    name: "chart",
    title: "Chart",
    icon: "chart",
    sharesScope: true,
    load: () => import("../pages/chart/Chart"),
  },
  {
    name: "requests",
    title: "Requests",
    icon: "terminal",
    load: () => import("../pages/requests/Requests"),
  },
  {
    name: "cluster",
    title: "Cluster",
    icon: "cluster",
    load: () => import("../pages/cluster/Cluster"),
  },
  {
    name: "connectors",
    title: "Connectors",
    icon: "sync",
    load: () => import("../pages/connectors/Connectors"),
  },
  { name: "load", title: "Load data", icon: "upload", load: () => import("../pages/load/Load") },
];
