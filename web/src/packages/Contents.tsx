// What a package holds and asks for.

import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Contents, PackagePart, Right } from "../protocol.d.ts";

export function Caution({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="caution">
      <TriangleAlert /> <span>{children}</span>
    </p>
  );
}

export function Meaning({ right }: { right: Right }): ReactNode {
  return (
    <span className="meaning">
      <code>{right.capability}</code> <span>{right.meaning}</span>
    </span>
  );
}

export function Rights({ title, rights }: { title: string; rights: Right[] }): ReactNode {
  if (rights.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <ul className="rights">
        {rights.map((right) => (
          <li key={right.capability}>
            <Meaning right={right} />
          </li>
        ))}
      </ul>
    </>
  );
}

export function PartList({ parts }: { parts: PackagePart[] }): ReactNode {
  if (parts.length === 0) return null;
  return (
    <>
      <h3>It adds</h3>
      <ul className="parts">
        {parts.map(({ kind, name, description }) => (
          <li key={`${kind} ${name}`}>
            <span className="tag">{kind}</span> <code>{name}</code> <small className="clamped">{description}</small>
          </li>
        ))}
      </ul>
    </>
  );
}

export function Parts({ contents }: { contents: Contents }): ReactNode {
  return (
    <>
      <p className="about">
        <code>{contents.source}</code> {contents.version}
      </p>
      {contents.description && <p className="clamped">{contents.description}</p>}
      <PartList parts={contents.parts} />
      {contents.warnings.map((warning) => (
        <Caution key={warning}>{warning}</Caution>
      ))}
      {contents.isProposed && (
        <Caution>It declares no capabilities. These are a proposal, inferred from its code.</Caution>
      )}
    </>
  );
}
