// What stands where there is nothing, or nothing yet, or a fault.

import { CircleAlert, LoaderCircle, type LucideIcon } from "lucide-react";
import { Component, type ReactNode } from "react";

export function Empty({ Icon, title, children }: { Icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      <div>{children}</div>
    </div>
  );
}

export function Spinner({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="spinner" role="status">
      <LoaderCircle className="spin" /> <span>{children}</span>
    </p>
  );
}

export function Failure({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="failure" role="alert">
      <CircleAlert /> <span>{children}</span>
    </p>
  );
}

/** Keeps data of an unexpected shape from taking the page down. */
export class Boundary extends Component<{ children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    return this.state.hasFailed ? <Failure>This cannot be shown.</Failure> : this.props.children;
  }
}
