// One VS Code window, used as a person uses it. Lines count from 1.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync } from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Locator, Page } from "playwright-core";
import { PATIENCE_MS, REPOSITORY } from "./scratch";

export const ONE_TRY = { timeout: 5000 };

/** Repeats `check` until it stops throwing. */
export async function eventually<T>(check: () => Promise<T> | T, ms = PATIENCE_MS): Promise<T> {
  const deadline = Date.now() + ms;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

export async function becomes<T>(read: () => Promise<T>, expected: T | RegExp): Promise<void> {
  await eventually(async () => {
    const value = await read();
    if (expected instanceof RegExp) assert.match(String(value), expected);
    else assert.deepEqual(value, expected);
  });
}

export async function texts(locator: Locator): Promise<string[]> {
  return (await locator.allInnerTexts()).map((text) => text.replaceAll("\u00a0", " ").trim());
}

export class Window {
  readonly requests: string[] = [];

  constructor(readonly page: Page) {
    page.on("request", (request) => this.requests.push(request.url()));
  }

  get editor(): Locator {
    return this.page.locator(".editor-group-container.active .editor-instance");
  }

  get hoverBox(): Locator {
    return this.page.locator(".monaco-editor .monaco-hover:visible");
  }

  get sideBar(): Locator {
    return this.page.locator(".part.sidebar");
  }

  status = async () => (await texts(this.page.locator('[id="linewhy.linewhy.status"]'))).join();
  tab = async () =>
    (await texts(this.page.locator(".editor-group-container.active .tab.active"))).join();
  lenses = () => texts(this.editor.locator(".codelens-decoration:visible a"));
  rows = () => texts(this.sideBar.locator(".monaco-list-row .label-name"));
  picks = () => texts(this.page.locator(".quick-input-list-row:first-child .label-name:visible"));
  notifications = async () => (await texts(this.page.locator(".notification-list-item"))).join();

  cursorLine = async () => {
    const position = await texts(this.page.locator('[id="status.editor.selection"]'));
    return Number(/Ln (\d+)/.exec(position.join())?.[1]);
  };

  /** The active editor's visible text. VS Code keeps its lines in any order. */
  text = () =>
    this.editor.locator(".view-line").evaluateAll((lines: HTMLElement[]) =>
      lines
        .sort((a, b) => a.offsetTop - b.offsetTop)
        .map((line) => line.innerText.replaceAll("\u00a0", " "))
        .join("\n"),
    );

  /** The faint reason after the current line. */
  note = () =>
    this.editor.locator(".view-line span[class*='ced-']").evaluateAll((spans) =>
      spans
        .map((span) => getComputedStyle(span, "::after").content)
        .filter((content) => content !== "none")
        .map((content) => JSON.parse(content) as string)
        .join(),
    );

  /** Each gutter mark, as "LINE solid" or "LINE dotted". */
  marks = () =>
    this.editor.evaluate((editor) => {
      const numbers = [...editor.querySelectorAll<HTMLElement>(".line-numbers")];
      return [...editor.querySelectorAll(".view-overlays [class*='ced-']")]
        .filter((mark) => getComputedStyle(mark).borderLeftStyle !== "none")
        .map((mark) => {
          const top = mark.parentElement?.style.top;
          const line = numbers.find((number) => number.parentElement?.style.top === top);
          return `${line?.innerText} ${getComputedStyle(mark).borderLeftStyle}`;
        })
        .sort((a, b) => parseInt(a) - parseInt(b));
    });

  /** Whether the overview ruler has this colour anywhere. */
  rulerHas = (color: [number, number, number]) =>
    this.editor
      .locator("canvas.decorationsOverviewRuler")
      .evaluate((ruler: HTMLCanvasElement, rgb) => {
        const data =
          ruler.getContext("2d")?.getImageData(0, 0, ruler.width, ruler.height).data ?? [];
        return [...data].some((_, at) => at % 4 === 0 && rgb.every((v, i) => data[at + i] === v));
      }, color);

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Runs a command from the palette, by its whole title. */
  async command(title: string): Promise<void> {
    const input = this.page.locator(".quick-input-box input");
    await eventually(async () => {
      // An open palette does not learn of new commands.
      if (await input.isVisible()) await this.press("Escape");
      await this.press("F1");
      await input.fill(`>${title}`, ONE_TRY);
      const names = this.page.locator(".quick-input-list .label-name");
      await names.getByText(title, { exact: true }).first().click(ONE_TRY);
    });
  }

  async goTo(line: number, column = 1): Promise<void> {
    // Anything that takes the focus closes the box, and then it is opened again.
    await eventually(async () => {
      await this.press("Escape", "Control+g");
      await this.page.locator(".quick-input-box input").fill(`:${line}:${column}`, ONE_TRY);
      await this.page.locator(".quick-input-list").getByText(`line ${line}`).waitFor(ONE_TRY);
    });
    await this.press("Enter");
    await becomes(this.cursorLine, line);
  }

  /** Opens the hover by keyboard, and waits until it says `expected`. */
  async hover(line: number, expected: RegExp, column = 1): Promise<string> {
    return eventually(async () => {
      await this.goTo(line, column);
      await this.press("Control+k", "Control+i");
      await this.hoverBox.filter({ hasText: expected }).waitFor(ONE_TRY);
      return (await texts(this.hoverBox)).join();
    });
  }

  /** What shows is only known to be nothing after a while, so check a true hover first. */
  async assertNoHover(line: number): Promise<void> {
    await this.goTo(line);
    await this.press("Control+k", "Control+i");
    await sleep(1000);
    assert.deepEqual([await texts(this.hoverBox), await this.note()], [[], ""]);
  }

  /** For a list that has its rows: VS Code cannot focus one that is still loading. */
  async focusTasks(): Promise<void> {
    await eventually(async () => {
      await this.command("linewhy: Focus on Tasks View");
      await this.sideBar.locator(".monaco-list:focus").waitFor(ONE_TRY);
    });
  }

  row(label: string): Locator {
    const name = this.page.locator(".label-name").getByText(label, { exact: true });
    return this.sideBar.locator(".monaco-list-row").filter({ has: name });
  }

  /** Saved in vscode-client/screenshots. With PICTURES=1, a clipped one goes to the docs too. */
  async screenshot(
    name: string,
    forDocs?: { width: number; height: number; x?: number; y?: number },
  ) {
    const file = path.join(REPOSITORY, "vscode-client/screenshots", `${name}.png`);
    await this.page.screenshot({ path: file, clip: forDocs && { x: 0, y: 0, ...forDocs } });
    if (forDocs && process.env.PICTURES) {
      mkdirSync(path.join(REPOSITORY, "docs/images"), { recursive: true });
      copyFileSync(file, path.join(REPOSITORY, "docs/images", `${name}.png`));
    }
  }
}
