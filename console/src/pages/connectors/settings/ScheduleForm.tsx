import { useState } from "preact/hooks";
import { JOB_TYPES } from "../jobs/words";
import type { Connector, ScheduledType } from "../records";
import { Form } from "./Form";
import { DAYS, type Plan, planOf, RHYTHMS, scheduleOf } from "./schedule";

interface PlanProps {
  type: ScheduledType;
  plan: Plan;
  onEdit: (plan: Plan) => void;
}

function PlanFields({ type, plan, onEdit }: PlanProps) {
  const bound = (part: keyof Plan) => ({
    name: `${type}.${part}`,
    value: plan[part],
    required: true,
    onInput: (event: { currentTarget: { value: string } }) =>
      onEdit({ ...plan, [part]: event.currentTarget.value }),
  });
  return (
    <div class="row">
      <label class="field">
        <span>{JOB_TYPES[type]}</span>
        <select {...bound("rhythm")}>
          {Object.entries(RHYTHMS).map(([rhythm, words]) => (
            <option key={rhythm} value={rhythm}>
              {words}
            </option>
          ))}
        </select>
      </label>
      {plan.rhythm === "weekly" && (
        <label class="field">
          <span>On</span>
          <select {...bound("day")}>
            {DAYS.map((day) => (
              <option key={day}>{day}</option>
            ))}
          </select>
        </label>
      )}
      {(plan.rhythm === "daily" || plan.rhythm === "weekly") && (
        <label class="field">
          <span>At, in UTC</span>
          <input type="time" {...bound("time")} />
        </label>
      )}
      {plan.rhythm === "cron" && (
        <label class="field">
          <span>Second, minute, hour, day, month, weekday, in UTC</span>
          <input class="mono" placeholder="0 30 2 ? * MON-FRI" {...bound("cron")} />
        </label>
      )}
    </div>
  );
}

interface Props {
  scheduling: Connector["scheduling"];
  update: (part: string, body: object) => Promise<void>;
}

export function ScheduleForm({ scheduling, update }: Props) {
  const [edits, setEdits] = useState<[ScheduledType, Plan][]>([]);
  // The rarer kinds are shown where they are in use.
  const [types] = useState(() =>
    (["full", "incremental", "access_control"] as const).filter(
      (type) => type === "full" || scheduling[type].enabled,
    ),
  );
  const plans = new Map(edits);
  async function save() {
    const schedules = edits.map(([type, plan]) => [type, scheduleOf(plan, scheduling[type])]);
    await update("_scheduling", { scheduling: Object.fromEntries(schedules) });
    // What was changed during the save is still to be saved.
    setEdits((now) => (now === edits ? [] : now));
  }
  return (
    <Form
      title="Schedule"
      action="Save the schedule"
      failure="The schedule was not saved"
      isEdited={edits.length > 0}
      save={save}
    >
      {types.map((type) => (
        <PlanFields
          key={type}
          type={type}
          plan={plans.get(type) ?? planOf(scheduling[type])}
          onEdit={(plan) => setEdits([...plans.set(type, plan)])}
        />
      ))}
    </Form>
  );
}
