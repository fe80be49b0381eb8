// Returns what axe-core finds serious or critical in a page's own content, in light mode and in dark.
async () => {
  const content = document.querySelector("article, main");

  // axe's time grows with the number of elements, and nine in ten are a formula's glyphs
  // or a token of code coloured like one before it. Those stand aside while it runs.
  const swaps = [];
  for (const formula of content.querySelectorAll("mjx-container")) {
    if (formula.closest("div.math, table")) {
      const box = document.createElement("div"); // as wide as the formula, since a region that scrolls needs focus
      box.style.cssText = `display: inline-block; width: ${formula.scrollWidth}px`;
      box.append("x");
      swaps.push([formula, box]);
    } else swaps.push([formula.closest(".ml-unbroken") ?? formula.closest(".math") ?? formula, new Text("x")]);
  }
  // axe passes over the contrast of mere punctuation, and of what is folded or scrolled out of sight.
  const isJudged = (token) =>
    /\w/.test(token.textContent) &&
    token.checkVisibility() &&
    token.getBoundingClientRect().right < token.parentNode.getBoundingClientRect().right;
  const seen = new Set();
  for (const token of content.querySelectorAll("pre > span")) {
    const place = token.closest(".ml-source, .cell_output, .cell_input, .admonition, details")?.className;
    const kind = [place, token.className, token.style.cssText].join();
    if (seen.has(kind)) swaps.push([token, new Text(token.textContent)]);
    else if (isJudged(token)) seen.add(kind);
  }
  swaps.forEach(([real, standIn]) => real.replaceWith(standIn));

  const found = [];
  const colours = { runOnly: ["color-contrast", "link-in-text-block"] }; // no other rule depends on the mode
  for (const [theme, rules] of [["dark", colours], ["light", {}]]) {
    document.documentElement.dataset.theme = theme;
    document.getAnimations().forEach((animation) => animation instanceof CSSTransition && animation.finish());
    const options = { ...rules, iframes: false, preload: false, resultTypes: ["violations"] };
    const { violations } = await axe.run(content, options);
    for (const { id, nodes } of violations) {
      const grave = nodes.filter((node) => ["serious", "critical"].includes(node.impact));
      found.push(...grave.map((node) => `${theme}: ${id}: ${node.html.slice(0, 120)} ${node.failureSummary}`));
    }
  }
  swaps.forEach(([real, standIn]) => standIn.replaceWith(real));
  return found;
}
