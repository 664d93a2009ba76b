import { createRoot } from "react-dom/client";
import { App } from "./App.tsx";
import { stayConnected } from "./connection.ts";

void stayConnected();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
