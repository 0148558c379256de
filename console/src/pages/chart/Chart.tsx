import { useState } from "preact/hooks";
import { Incomplete } from "../../scope/Incomplete";
import { NoMatches } from "../../scope/NoMatches";
import { ScopeBar } from "../../scope/ScopeBar";
import { useScope } from "../../scope/useScope";
import { formatCount, formatNumber } from "../../shared/format";
import { asError, useLoad } from "../../shared/load";
import { link, useRoute } from "../../shared/route";
import type { Scope } from "../../shared/scope";
import { Empty } from "../../ui/Empty";
import { Icon } from "../../ui/Icon";
import { Problem } from "../../ui/Problem";
import { NoIndices } from "../load/NoIndices";
import { Controls } from "./Controls";
import "./chart.css";
import { Figure } from "./Figure";
import { type Plan, planOf, type Settings, settingsOf, titleOf } from "./plan";
import { RequestView } from "./RequestView";
import { type Drawn, loadChart, type Search, searchOf } from "./search";

function prepare(
  settings: Settings,
  scope?: Scope,
): { plan?: Plan; search?: Search; fault?: Error } {
  if (!scope?.span) return {};
  try {
    const plan = planOf(settings, scope, scope.span);
    return { plan, search: searchOf(scope, plan) };
  } catch (thrown) {
    return { fault: asError(thrown) };
  }
}

function whyNoTimes({ index, fields, timeField }: Scope): string {
  if (timeField) return `No document has a value in ${timeField}.`;
  if (fields.length > 0) return "A chart needs a date field, and these indices have none.";
  return `No index named ${index} has any fields, or can be reached.`;
}

function NoTimes({ scope }: { scope: Scope }) {
  return (
    <Empty icon="clock" title="There are no times to draw">
      <p>
        {whyNoTimes(scope)} Choose another index, or{" "}
        <a href={link("explore", { index: scope.index })}>explore this one</a>.
      </p>
    </Empty>
  );
}

function NoLines({ scope, drawn: { plan, reply } }: { scope: Scope; drawn: Drawn }) {
  const lacksSplit = reply.hits.total.value > 0 && plan.split;
  const title = lacksSplit ? `No matching document has ${lacksSplit.name}` : undefined;
  return <NoMatches scope={scope} title={title} />;
}

export default function Chart() {
  const state = useScope();
  const { scope } = state;
  const settings = settingsOf(useRoute().params, state.fields);
  const { plan, search, fault } = prepare(settings, scope);
  const chart = useLoad(
    search ? JSON.stringify([scope?.key, search, plan?.tooFine]) : null,
    async (signal) => search && plan && loadChart(search, plan, signal),
  );
  const drawn = chart.data;
  const [isRequestShown, showRequest] = useState(false);

  if (state.noIndices) return <NoIndices page="Chart" />;
  const error = state.error ?? fault ?? chart.error;
  return (
    <div class="page chart">
      <h1 class="unseen">Chart</h1>
      <ScopeBar state={state} busy={chart.loading} />
      {error && (
        <Problem
          error={error}
          title="The chart could not be drawn"
          advice={fault ? "Change it below." : "Check the query, the filters and the range."}
          retry={fault ? undefined : state.refresh}
        />
      )}
      {drawn && <Incomplete reply={drawn.reply} />}
      {scope && !scope.span && <NoTimes scope={scope} />}
      {scope?.span && (
        <section class="card" aria-busy={chart.loading}>
          <header>
            <Controls settings={settings} fields={scope.fields} span={scope.span} />
            <button type="button" disabled={!search} onClick={() => showRequest(true)}>
              <Icon name="code" /> Request
            </button>
          </header>
          {drawn && (
            <div class="row chart-title">
              <h2 class="grow">{titleOf(drawn.plan)}</h2>
              <span class="muted" role="status">
                {formatCount(drawn.reply.hits.total.value, "document")} in{" "}
                {formatNumber(drawn.reply.took)} ms
              </span>
            </div>
          )}
          {drawn &&
            (drawn.lines.some(({ documents }) => documents > 0) ? (
              <Figure drawn={drawn} style={settings.style} />
            ) : (
              <NoLines scope={scope} drawn={drawn} />
            ))}
        </section>
      )}
      {isRequestShown && search && (
        <RequestView search={search} onClose={() => showRequest(false)} />
      )}
    </div>
  );
}
