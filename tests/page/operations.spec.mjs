// Pasting, Kafka's own commands, racks, a throttled move and the metrics, as they are seen on the page.
import AxeBuilder from "@axe-core/playwright";
import { expect, run, test, WITHOUT_MOTION } from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

test.use(WITHOUT_MOTION);

async function enter(page, text) {
  const input = page.getByLabel("Command", { exact: true });
  await input.fill(text);
  await input.press("Enter");
}

const lastAnswer = (page) => page.locator(".transcript pre").last();

for (const viewport of [
  { width: 1366, height: 768 },
  { width: 390, height: 720 },
]) {
  test.describe(`at ${viewport.width}`, () => {
    test.use({ viewport });

    warmTest("Kafka's quickstart can be typed into the console", async ({ page, app }) => {
      const server = "--bootstrap-server localhost:9092";
      await app.panel("Console");
      await enter(page, `$ bin/kafka-topics.sh --create --topic notes ${server}`);
      await expect(lastAnswer(page)).toHaveText("Created topic notes.");
      await enter(page, `$ bin/kafka-console-producer.sh --topic notes ${server}`);
      await expect(app.button("Stop the producer")).toBeInViewport({ ratio: 1 });
      for (const record of ["kill broker-1", "<b>it's</b> text"]) await enter(page, record);
      await enter(page, `$ bin/kafka-console-consumer.sh --topic notes --from-beginning ${server}`);
      await expect(lastAnswer(page)).toHaveText("kill broker-1\n<b>it's</b> text\nProcessed a total of 2 messages");
      await expect(lastAnswer(page)).toBeInViewport({ ratio: 1 });
      await expect(app.button("Stop the producer")).toHaveCount(0);
    });

    warmTest("a compose file becomes a cluster in racks, and its secret goes nowhere", async ({ page, app }) => {
      const broker = (name, rack) =>
        `  ${name}:\n    image: apache/kafka\n    environment:\n      KAFKA_BROKER_RACK: ${rack}\n      KAFKA_SSL_KEY_PASSWORD: hunter2\n`;
      await app.panel("Console");
      await enter(page, `services:\n${broker("one", "a")}${broker("two", "a")}${broker("three", "b")}`);
      await expect(lastAnswer(page)).toContainText(/cluster brokers=3 racks=a,a,b.*ssl.key.password: not modelled/s);
      await expect(app.group("Rack a")).toContainText(/broker-1.*broker-2/s);
      await expect(app.group("Rack b")).toBeInViewport({ ratio: 1 });
      await app.button("broker-1").click();
      await app.press("Fail rack a", "power-off rack:a");
      await run(page, "expect node broker-2 state=down\nexpect node broker-3 state=up");
      await app.panel("Console");
      await enter(page, "ssl.key.password=hunter2\nnonsense hunter2");
      await expect(lastAnswer(page)).toContainText("Line 2, column 1: This line is neither a setting");
      await app.button("Share").click();
      await expect(page.getByLabel("Script")).toHaveValue(/racks=a,a,b/);
      await expect(page.getByLabel("Script")).not.toHaveValue(/hunter2/);
      await expect(page.getByText("hunter2")).toHaveCount(0);
    });

    warmTest("a change in a chart leads to its cause, and to that moment", async ({ page, app }) => {
      await run(page, "kill broker-2\nstep 30s");
      await app.panel("Metrics");
      const chart = page.locator('[data-metric="UnderReplicatedPartitions"]');
      await expect(chart.locator("b")).toHaveText("6");
      await expect(chart).toBeInViewport({ ratio: 1 });
      await chart.locator(".plot").click();
      await expect(chart.getByRole("status")).toContainText("as broker-2 was fenced");
      expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
      await app.button("Go to that moment").click();
      await expect(page.locator(".past")).toBeVisible();
      await expect(chart.locator(".now")).toBeInViewport();
      await app.button("See what led to it").click();
      await expect(app.detail.locator(".selected")).toContainText("as broker-2 was fenced");
    });

    warmTest("a throttled move shows how far it has come", async ({ page, app }) => {
      await app.type(
        "cluster replica.fetch.max.bytes=16KiB\ntopic create t assignment=1:2\nproduce t size=1KiB count=200 burst=10\nreassign t-0 1:3 throttle=2KiB/s\nstep 20s",
      );
      await app.button("Close the details").click();
      await expect(page.getByText(/[1-9]\d% copied/)).toBeInViewport({ ratio: 1 });
    });
  });
}
