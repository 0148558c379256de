// Strokes on a grid of 24.
const SHAPES = {
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l4.5 4.5",
  zoomOut: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l4.5 4.5M8 11h6",
  chart: "M4 4v16h16M8 14l4-5 3 3 5-6",
  terminal: "M5 7l5 5-5 5M12 18h7",
  cluster: "M4 4h16v6H4zM4 14h16v6H4zM8 7h.1M8 17h.1",
  sync: "M20 12a8 8 0 0 1-14 5.3M4 12a8 8 0 0 1 14-5.3M18 3v4h-4M6 21v-4h4",
  upload: "M12 16V4M7 9l5-5 5 5M4 20h16",
  download: "M12 4v12M7 11l5 5 5-5M4 20h16",
  theme: "M20 14.5A8 8 0 0 1 9.5 4 8.2 8.2 0 1 0 20 14.5",
  exit: "M10 4H5v16h5M15 8l4 4-4 4M9 12h10",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 13l4 4L19 7",
  right: "M9 6l6 6-6 6",
  left: "M15 6l-6 6 6 6",
  down: "M6 9l6 6 6-6",
  up: "M6 15l6-6 6 6",
  play: "M7 5l12 7-12 7z",
  stop: "M6 6h12v12H6z",
  clock: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16M12 8v4l3 2",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  code: "M9 7l-5 5 5 5M15 7l5 5-5 5",
  columns: "M4 5h16v14H4zM10 5v14M15 5v14",
  database: "M5 6c0-3 14-3 14 0S5 9 5 6v12c0 3 14 3 14 0V6M5 12c0 3 14 3 14 0",
  folder: "M3 6h6l2 2h10v11H3z",
  trash: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  alert: "M12 4L3 20h18zM12 10v5M12 17.5v.1",
};

export type IconName = keyof typeof SHAPES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={SHAPES[name]} />
    </svg>
  );
}
