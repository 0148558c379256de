// Simple schedules, to and from the cron expressions that the server keeps.
import type { Connector, Schedule } from "../records";

export const RHYTHMS = {
  never: "On demand",
  quarterHourly: "Every 15 minutes",
  hourly: "Every hour",
  daily: "Every day",
  weekly: "Every week",
  cron: "By a cron expression",
};

export const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

export interface Plan {
  rhythm: keyof typeof RHYTHMS;
  day: string;
  /** Such as 02:30, in UTC. */
  time: string;
  cron: string;
}

const QUARTER_HOURLY = "0 0/15 * * * ?";
const HOURLY = "0 0 * * * ?";
const DAILY_OR_WEEKLY = /^0 (\d\d?) (\d\d?) (?:\* \* \?|\? \* (MON|TUE|WED|THU|FRI|SAT|SUN))$/;

const cronDay = (day: string) => day.slice(0, 3).toUpperCase();

export function planOf({ enabled, interval }: Schedule): Plan {
  const [isSimple, minute = "0", hour = "0", weekday] = DAILY_OR_WEEKLY.exec(interval) ?? [];
  let rhythm: Plan["rhythm"] = "cron";
  if (!enabled) rhythm = "never";
  else if (interval === QUARTER_HOURLY) rhythm = "quarterHourly";
  else if (interval === HOURLY) rhythm = "hourly";
  else if (isSimple) rhythm = weekday ? "weekly" : "daily";
  return {
    rhythm,
    day: DAYS.find((day) => cronDay(day) === weekday) ?? "Monday",
    time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`,
    cron: interval,
  };
}

/** Turning a schedule off keeps the expression that it had. */
export function scheduleOf({ rhythm, day, time, cron }: Plan, before: Schedule): Schedule {
  const [hour, minute] = time.split(":").map(Number);
  const intervals = {
    never: before.interval,
    quarterHourly: QUARTER_HOURLY,
    hourly: HOURLY,
    daily: `0 ${minute} ${hour} * * ?`,
    weekly: `0 ${minute} ${hour} ? * ${cronDay(day)}`,
    cron: cron.trim(),
  };
  return { enabled: rhythm !== "never", interval: intervals[rhythm] };
}

function describe(schedule: Schedule): string {
  const { rhythm, day, time, cron } = planOf(schedule);
  if (rhythm === "daily") return `Every day at ${time} UTC`;
  if (rhythm === "weekly") return `Every ${day} at ${time} UTC`;
  return rhythm === "cron" ? `Cron ${cron}` : RHYTHMS[rhythm];
}

export function describeSchedule(scheduling: Connector["scheduling"]): string {
  const active = Object.entries(scheduling)
    .filter(([, schedule]) => schedule.enabled)
    .map(([type, schedule]) =>
      type === "full" ? describe(schedule) : `${describe(schedule)} (${type.replace("_", " ")})`,
    );
  return active.join(", ") || RHYTHMS.never;
}
