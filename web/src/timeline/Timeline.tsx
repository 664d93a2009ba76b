import { ListTree, Shield, ShieldX, Sparkles, Webhook, Wrench } from "lucide-react";
import { type ReactElement, type ReactNode, useMemo, useState } from "react";
import { VList } from "virtua";
import { GrantDialog } from "../packages/GrantDialog.tsx";
import type { Step } from "../protocol.d.ts";
import { useStore } from "../store.ts";
import { duration } from "../ui/format.ts";
import { Empty } from "../ui/states.tsx";
import { useAnswer, useRevision } from "../ui/useAnswer.ts";
import { SentDialog } from "./SentDialog.tsx";

const KINDS = {
  request: { name: "Request", Icon: Sparkles },
  tool: { name: "Tool call", Icon: Wrench },
  hook: { name: "Hook", Icon: Webhook },
  decision: { name: "Decision", Icon: Shield },
};
const FILTERS = ["all", "request", "tool", "hook", "decision", "refused"] as const;

type Filter = (typeof FILTERS)[number];

/** A turn, or the time between two. */
interface Stretch {
  turn: number | null;
  start: number;
  end: number;
}

interface Row {
  step: Step;
  stretch: Stretch;
  isFirst: boolean;
}

function rowsOf(steps: Step[], filter: Filter): Row[] {
  const rows: Row[] = [];
  let stretch: Stretch | undefined;
  for (const step of steps) {
    if (stretch?.turn !== step.turn) stretch = { turn: step.turn, start: step.started, end: step.started };
    stretch.start = Math.min(stretch.start, step.started);
    stretch.end = Math.max(stretch.end, step.state === "running" ? Date.now() : step.started + step.durationMs);
    if (filter === "all" || filter === step.kind || filter === step.state) {
      rows.push({ step, stretch, isFirst: rows.at(-1)?.stretch !== stretch });
    }
  }
  return rows;
}

export function Timeline(): ReactNode {
  const steps = useStore((state) => state.steps);
  const [filter, setFilter] = useState<Filter>("all");
  const [opened, setOpened] = useState<Step>();
  const rows = useMemo(() => rowsOf([...steps.values()], filter), [steps, filter]);
  const holders = useAnswer({ type: "packages" }, useRevision()).data;
  const isGranted = (step: Step): boolean =>
    holders?.some(
      ({ name, rights }) =>
        name === step.package && rights.some((one) => one.isGranted && one.right.capability === step.capability),
    ) ?? false;
  const draw = (row: Row): ReactElement => (
    <div key={row.step.id} className="column broad">
      {row.isFirst && (
        <h2 className="turn">
          {row.stretch.turn === null ? "Between turns" : `Turn ${row.stretch.turn}`}
          <small>
            {new Date(row.stretch.start).toLocaleTimeString()} · {duration(row.stretch.end - row.stretch.start)}
          </small>
        </h2>
      )}
      <StepView
        {...row}
        isGranted={row.step.state === "refused" && isGranted(row.step)}
        onOpen={() => setOpened(row.step)}
      />
    </div>
  );
  const close = (): void => setOpened(undefined);
  return (
    <div className="screen">
      <div className="toolbar column broad">
        {FILTERS.map((one) => (
          <button key={one} type="button" className="chip" aria-pressed={one === filter} onClick={() => setFilter(one)}>
            {one === "all" ? "All" : one === "refused" ? "Refused" : `${KINDS[one].name}s`}
          </button>
        ))}
      </div>
      {rows.length > 0 ? (
        <VList className="scroller" data={rows} tabIndex={0} role="region" aria-label="Steps">
          {draw}
        </VList>
      ) : (
        <Empty Icon={ListTree} title={steps.size > 0 ? "Nothing of that kind yet" : "Nothing has happened yet"}>
          Each request to the model, hook, tool call and decision of the policy appears here as it happens.
        </Empty>
      )}
      {opened?.kind === "request" && <SentDialog step={opened} onClose={close} />}
      {opened?.capability && <GrantDialog holder={opened.package} capability={opened.capability} onClose={close} />}
    </div>
  );
}

function StepView({ step, stretch, isGranted, onOpen }: Row & { isGranted: boolean; onOpen: () => void }): ReactNode {
  const { kind, state, capability } = step;
  const Icon = state === "refused" ? ShieldX : KINDS[kind].Icon;
  const share = (time: number): string => `${(100 * time) / Math.max(1, stretch.end - stretch.start)}%`;
  const length = state === "running" ? stretch.end - step.started : step.durationMs;
  const verdict =
    state === "done"
      ? `allowed by ${capability}`
      : capability
        ? `refused: it needs ${capability}`
        : "refused, and no grant allows it";
  return (
    <div className={`step ${kind} ${state}`}>
      <Icon />
      <div className="what">
        <span className="unseen">{KINDS[kind].name}: </span>
        <span className="tag">{step.package}</span> <strong>{step.title}</strong>
        <small>
          {kind === "decision"
            ? verdict
            : state === "failed"
              ? `failed: ${step.detail || "it was cut short"}`
              : step.detail}
        </small>
      </div>
      <div className="deed">
        {kind === "request" && (
          <button type="button" onClick={onOpen}>
            What was sent
          </button>
        )}
        {isGranted && <span className="tag good">Now granted</span>}
        {state === "refused" && capability && !isGranted && (
          <button type="button" onClick={onOpen}>
            Grant…
          </button>
        )}
      </div>
      <div className="track">
        <span style={{ left: share(step.started - stretch.start), width: share(length) }} />
      </div>
      <span className="took">{state === "running" ? "running" : duration(step.durationMs)}</span>
    </div>
  );
}
