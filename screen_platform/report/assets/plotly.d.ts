// The little of Plotly that the report calls. Its bundle is in the page, and is run on first use.

interface PlotElement extends HTMLElement {
  on(event: "plotly_afterplot", listener: () => void): void;
  on(event: "plotly_relayout", listener: (changes: object) => void): void;
  on(
    event: "plotly_click",
    listener: (event: {
      points: { x: number; y: number; customdata: number; hovertext?: string; data: { type: string } }[];
    }) => void,
  ): void;
  removeListener(event: "plotly_click", listener: (event: never) => void): void;
  removeAllListeners(event: "plotly_afterplot" | "plotly_click"): void;
}

interface Window {
  Plotly?: {
    react(holder: Element, traces: object[], layout: object, options: object): Promise<PlotElement>;
  };
}
