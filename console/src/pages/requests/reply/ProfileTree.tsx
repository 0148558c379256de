import { useState } from "preact/hooks";
import { formatMillis, formatNumber } from "../../../shared/format";
import { Icon } from "../../../ui/Icon";
import { Meter } from "../../../ui/Meter";
import type { Step } from "./profile";
import "./profile.css";

const OPEN_AT_FIRST = 5;

const longest = (steps: Step[]): number =>
  steps.reduce((most, step) => Math.max(most, Number(step.nanos) || longest(step.children)), 0);

function Findings({ step }: { step: Step }) {
  return (
    <div class="profile-findings">
      {step.detail && <code class="muted">{step.detail}</code>}
      <div class="row">
        {step.facts?.map((fact) => (
          <span key={fact} class="badge">
            {fact}
          </span>
        ))}
      </div>
      <div class="profile-skips">
        {step.skips?.map(({ unit, skipped, total }) => (
          <div key={unit}>
            <span>
              <strong>{formatNumber(skipped)}</strong> of {formatNumber(total)} {unit} skipped
            </span>
            <Meter label={`Share of ${unit} skipped`} share={skipped / total} tone="good" />
          </div>
        ))}
      </div>
    </div>
  );
}

function Branch({ step, scale, first }: { step: Step; scale: number; first: boolean }) {
  const [isOpen, setOpen] = useState(first);
  const opens = Boolean(step.children.length || step.detail);
  const nanos = Number(step.nanos);
  return (
    <li>
      <div class="profile-step">
        {opens ? (
          <button
            type="button"
            class="quiet"
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            <Icon name={isOpen ? "down" : "right"} />
            <span>{step.title}</span>
          </button>
        ) : (
          <span class="muted">{step.title}</span>
        )}
        {Number.isFinite(nanos) && (
          <>
            <Meter label="Share of the slowest shard's time" share={nanos / scale} />
            <span class="number">{formatMillis(nanos / 1e6)}</span>
          </>
        )}
      </div>
      {opens && isOpen && (
        <div class="profile-inside">
          <Findings step={step} />
          <Branches steps={step.children} scale={scale} />
        </div>
      )}
    </li>
  );
}

function Branches({ steps, scale }: { steps: Step[]; scale: number }) {
  return (
    <ul>
      {steps.map((step, at) => (
        <Branch key={at} step={step} scale={scale} first={at < OPEN_AT_FIRST} />
      ))}
    </ul>
  );
}

export function ProfileTree({ steps }: { steps: Step[] }) {
  return (
    <div class="profile scrolls padded grow">
      <Branches steps={steps} scale={longest(steps) || 1} />
    </div>
  );
}
