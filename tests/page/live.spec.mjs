// The page of `serve --ui`, with real clients.
import AxeBuilder from "@axe-core/playwright";
import kafkajs from "kafkajs";
import { Server } from "logarium";
import { freePort } from "../node/helpers.mjs";
import { askAbout, batch } from "../node/wire.mjs";
import { test as base, expect, playground, WITHOUT_MOTION } from "./fixtures.mjs";

const settings = { "group.initial.rebalance.delay.ms": 0 };
const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  server: async ({}, use) => {
    const server = await Server.start({ ui: await freePort(), settings });
    await server.run("topic create orders assignment=1:2:3");
    await use(server);
    await server.close();
  },
});

const send = (server, clientId, key, value) =>
  askAbout(server.brokers[0], "Produce", "orders", { records: batch([[key, value]]) }, { clientId });

for (const viewport of [
  { width: 1366, height: 768 },
  { width: 390, height: 720 },
]) {
  test(`at ${viewport.width}, a real program is seen to write and read, and outlives a leader that is stopped`, async ({
    page,
    server,
  }) => {
    await page.setViewportSize(viewport);
    await page.goto(server.ui);
    await expect(page.getByText(`bootstrap.servers=${server.brokers[0]}`)).toBeInViewport({ ratio: 1 });
    const app = playground(page);
    const client = (clientId) =>
      new kafkajs.Kafka({ clientId, brokers: server.brokers, logLevel: 0, retry: { retries: 10 } });
    const producer = client("shop").producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    const consumer = client("billing").consumer({ groupId: "g", maxWaitTimeInMs: 100 });
    const order = () => producer.send({ topic: "orders", messages: [{ key: "ann", value: "tea" }] });
    try {
      await producer.connect();
      await consumer.subscribe({ topic: "orders", fromBeginning: true });
      await consumer.run({ eachMessage: async () => {} });
      await order();
      await expect(app.group("shop")).toContainText("1 acknowledged");
      await expect(app.group("billing")).toContainText("1 received");
      for (const part of [app.group("shop"), app.group("billing"), page.locator(".replica .record").first()])
        await expect(part).toBeInViewport({ ratio: 1 });
      for (const name of ["shop", "billing"])
        await expect(page.locator(`.wire[data-ends="broker-1 ${name}"]`)).toHaveCount(1);

      const moving = page.locator(".motion .deliver").first().waitFor({ state: "attached" });
      await order();
      await moving;

      await app.button("broker-1").click();
      await app.press("Stop", "stop broker-1");
      await order();
      await expect(app.group("billing")).toContainText("3 received");
      // Text that is still fading in would fail the check of contrast.
      await page.emulateMedia(WITHOUT_MOTION);
      const countAnimations = (whole) => whole.getAnimations({ subtree: true }).length;
      await expect.poll(() => page.locator(".page").evaluate(countAnimations)).toBe(0);
      expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    } finally {
      await Promise.all([producer.disconnect(), consumer.disconnect()]);
    }
  });
}

test("a real client's requests, bytes and faults are there, its words stay text, and nothing offers to rewind", async ({
  page,
  server,
}) => {
  const app = playground(page);
  const markup = "<img src=x onerror=alert(1)>";
  await page.goto(server.ui);
  await send(server, markup, markup, markup);
  await page.locator(".producers .chip").first().click();
  await expect(app.detail).toContainText(`client.id ${markup}`);
  await expect(page.locator(".tabs button")).toHaveText(["Faults", "Why", "Requests"]);
  await app.press("Shut out", "kill ");
  await expect(send(server, markup, "k", "v")).rejects.toThrow();
  await app.press("Let in", "start ");

  await app.tab("Requests");
  await app.detail.locator("summary", { hasText: "→ broker-1" }).click();
  await expect(app.detail.locator("details[open]")).toContainText(markup);
  for (let count = 0; count < 30; count++) await send(server, markup, "k", "v");
  await expect(page.locator(".producers")).toContainText("31 acknowledged");
  await expect(app.detail.locator("details[open]")).toBeVisible();

  await page.locator(".replica .record").last().click();
  await expect(page.locator(".fields .selected")).toContainText("offset 30");
  await app.detail.getByLabel("Offset, time, byte or text").fill("0");
  await app.button("Go").click();
  await expect(page.locator(".fields .selected")).toContainText(markup);
  await app.button("Download").click();
  const [download] = await Promise.all([page.waitForEvent("download"), app.button("This folder").click()]);
  expect(download.suggestedFilename()).toBe("orders-0.zip");
  await expect(page.locator("img")).toHaveCount(0);

  await app.panel("Ledger");
  await expect(app.detail).toContainText("31 acknowledged");
  await expect(page.getByRole("button", { name: /^(Back|Play|Pause|Rerun|Share|Learn)$/ })).toHaveCount(0);
  expect(await app.type("topics")).toMatch(/^orders partitions=1 replicas=3/);
});

test("two tabs see each other's work, say when the server has gone, and come back with it", async ({
  page,
  server,
  browser,
}) => {
  const other = await browser.newPage();
  await Promise.all([page, other].map((tab) => tab.goto(server.ui)));
  await playground(other).press("Send", "produce orders");
  await expect(page.locator(".replica .record").first()).toHaveAttribute("data-key", "alice");

  await server.close();
  for (const tab of [page, other]) await expect(tab.getByText("The server has gone.")).toBeInViewport();
  const next = await Server.start({ ui: Number(new URL(server.ui).port), brokers: 1 });
  try {
    await next.run("topic create returned");
    for (const tab of [page, other]) {
      await expect(playground(tab).button("returned")).toBeVisible();
      await expect(tab.getByText("The server has gone.")).toHaveCount(0);
      await expect(tab.locator("header")).toContainText(next.brokers[0]);
    }
  } finally {
    await Promise.all([next.close(), other.close()]);
  }
});

test("a command that waits can be cancelled, and the picture goes on meanwhile", async ({ page, server }) => {
  const app = playground(page);
  await page.goto(server.ui);
  await app.panel("Console");
  await page.getByLabel("Command", { exact: true }).fill("step 1h exact");
  await page.keyboard.press("Enter");
  await send(server, "shop", "k", "v");
  await expect(app.group("shop")).toContainText("1 acknowledged");
  await app.button("Cancel").click();
  await expect(app.notice).toContainText("Cancelled");
  await server.run("topics");
});
