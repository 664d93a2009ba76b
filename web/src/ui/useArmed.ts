import { useEffect, useState } from "react";

const PAUSE_MS = 400;

/** False for a moment, so that a click meant for what was there before agrees to nothing. */
export function useArmed(): boolean {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), PAUSE_MS);
    return () => clearTimeout(timer);
  }, []);
  return isArmed;
}
