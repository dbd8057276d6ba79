/** An axis on which plates stand at 0, 1, 2 and so on, with as many names as can be read. */
function plateAxis(names) {
  const step = Math.ceil(names.length / 30);
  const tickvals = [...names.keys()].filter((index) => index % step === 0);
  return axis("Plate", {
    tickvals,
    ticktext: tickvals.map((index) => plotText(names[index])),
    tickangle: names.length > 8 ? -45 : "auto",
    showgrid: false,
    range: [-0.6, names.length - 0.4],
  });
}
