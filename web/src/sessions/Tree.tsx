import { GitFork, Tag } from "lucide-react";
import { type ReactElement, type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { VList, type VListHandle } from "virtua";
import { act } from "../connection.ts";
import type { Call, Node } from "../protocol.d.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { Empty, Failure, Spinner } from "../ui/states.tsx";
import { TextDialog } from "../ui/TextDialog.tsx";
import { useAnswer, useRevision } from "../ui/useAnswer.ts";
import { show } from "../views.ts";
import { type Placed, place } from "./lanes.ts";

const ROW = 40;
const WIDEST = 140;

export function Tree(): ReactNode {
  const { data, error } = useAnswer({ type: "tree" }, useRevision());
  return (
    <div className="screen">
      {error ? (
        <Failure>{error}</Failure>
      ) : !data ? (
        <Spinner>Reading the session…</Spinner>
      ) : data.length === 0 ? (
        <Empty Icon={GitFork} title="Nothing has been said yet">
          Every branch of the session will be drawn here. Go back to any point, and nothing is lost.
        </Empty>
      ) : (
        <Graph nodes={data} />
      )}
    </div>
  );
}

function Graph({ nodes }: { nodes: Node[] }): ReactNode {
  const rows = useMemo(() => place(nodes), [nodes]);
  const lanes = rows.reduce((most, { lane }) => Math.max(most, lane + 1), 1);
  const leaf = nodes.findLastIndex(({ isCurrent }) => isCurrent);
  const list = useRef<VListHandle>(null);
  const [chosen, setChosen] = useState<Node>();
  const [labelled, setLabelled] = useState<Node>();
  useLayoutEffect(() => void list.current?.scrollToIndex(leaf, { align: "nearest" }), [leaf]);
  const draw = (row: Placed, index: number): ReactElement => {
    const { id, speaker, text, label, isCurrent, isSummary, isPrompt } = row.node;
    const classes = ["node column", isCurrent && "current", isSummary && "compacted", isPrompt && "own"];
    return (
      <div key={id} className={classes.filter(Boolean).join(" ")}>
        <Lines row={row} lanes={lanes} />
        <button type="button" className="quiet words" onClick={() => setChosen(row.node)}>
          <strong>{speaker}</strong>
          {label && <span className="tag warning">{label}</span>}
          <span className="text">{text}</span>
          {index === leaf && <span className="tag good">Here</span>}
          {!isCurrent && <span className="unseen">(on another branch)</span>}
        </button>
        <button
          type="button"
          className="quiet icon"
          aria-label="Label"
          title="Label"
          onClick={() => setLabelled(row.node)}
        >
          <Tag />
        </button>
      </div>
    );
  };
  return (
    <>
      <p className="toolbar column note">Choose a point to continue from. The branch that you leave stays here.</p>
      <VList ref={list} className="scroller" data={rows} itemSize={ROW}>
        {draw}
      </VList>
      {chosen && <Branching node={chosen} onClose={() => setChosen(undefined)} />}
      {labelled && (
        <TextDialog
          title="Label this point"
          prefill={labelled.label ?? ""}
          placeholder="Leave it empty for no label"
          onClose={() => setLabelled(undefined)}
          onSave={(label) => {
            setLabelled(undefined);
            void act({ type: "label", entry: labelled.id, label });
          }}
        />
      )}
    </>
  );
}

function Lines({ row: { lane, above, below, node }, lanes }: { row: Placed; lanes: number }): ReactNode {
  const spacing = Math.min(18, WIDEST / lanes);
  const x = (one: number): number => 9 + one * spacing;
  const [own, middle] = [x(lane), ROW / 2];
  const paths = [
    ...above.map((line) => ({ ...line, path: `M${x(line.lane)} 0V${line.lane === lane ? middle : ROW}` })),
    ...below.map((line) => ({ ...line, path: `M${own} ${middle}Q${x(line.lane)} ${middle} ${x(line.lane)} ${ROW}` })),
  ];
  return (
    <svg className="lines" width={x(lanes - 1) + 9} height={ROW} aria-hidden="true">
      {paths.map(({ path, isCurrent }) => (
        <path key={path} d={path} className={isCurrent ? "taken" : undefined} />
      ))}
      {node.isSummary ? (
        <rect x={own - 6} y={middle - 3} width={12} height={6} rx={1} />
      ) : (
        <circle cx={own} cy={middle} r={4.5} />
      )}
    </svg>
  );
}

function Branching({ node, onClose }: { node: Node; onClose: () => void }): ReactNode {
  const go = (move: Call): void => {
    show("chat");
    void act(move);
  };
  const entry = node.id;
  const actions = (
    <>
      {node.isPrompt && (
        <button type="button" onClick={() => go({ type: "fork", entry })}>
          In a new session
        </button>
      )}
      <button type="button" onClick={() => go({ type: "navigate", entry, summarize: true })}>
        With a summary
      </button>
      <button type="button" className="primary" onClick={() => go({ type: "navigate", entry, summarize: false })}>
        Continue from here
      </button>
    </>
  );
  return (
    <Dialog title="Continue from this point?" onClose={onClose} actions={actions}>
      <blockquote>
        <strong>{node.speaker}</strong> {node.text}
      </blockquote>
      <p className="note">
        {node.isPrompt && "This message goes back to the editor. "}A summary tells the model what happened on the branch
        that you leave. Files stay as they are.
      </p>
    </Dialog>
  );
}
