import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A JVM that runs Kafka's nodes and clients on request. Requests, answers and events are lines of JSON on standard
 * input and output. host.mjs is the other end.
 */
public class Host {
    /** A node, a producer or a consumer. */
    interface Guest {
        JsonNode handle(String verb, JsonNode request) throws Exception;
    }

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    private static final Map<String, Guest> GUESTS = new ConcurrentHashMap<>();

    public static void main(String[] arguments) throws Exception {
        // Whatever Kafka prints must not come between the answers.
        System.setOut(System.err);
        ExecutorService threads = Executors.newCachedThreadPool();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            JsonNode request = JSON.readTree(line);
            threads.execute(() -> answer(request));
        }
        // The runner has gone, so nobody else would end this process.
        Runtime.getRuntime().halt(0);
    }

    private static void answer(JsonNode request) {
        ObjectNode answer = object().put("id", request.get("id").asLong());
        try {
            answer.set("result", carryOut(request));
        } catch (Throwable problem) {
            StringWriter trace = new StringWriter();
            problem.printStackTrace(new PrintWriter(trace));
            answer.put("problem", trace.toString());
        }
        OUT.println(answer);
    }

    private static JsonNode carryOut(JsonNode request) throws Exception {
        String verb = request.get("verb").asText();
        String guest = request.path("guest").asText();
        switch (verb) {
            case "add-node" -> GUESTS.put(guest, new KafkaNode(request));
            case "add-producer" -> GUESTS.put(guest, new ProducerApp(guest, request));
            case "add-consumer" -> GUESTS.put(guest, new ConsumerApp(guest, request));
            case "close" -> GUESTS.remove(guest).handle(verb, request);
            case "warm-up" -> WarmUp.run(request);
            default -> {
                return switch (verb) {
                    case "admin" -> AdminCommands.run(request);
                    case "fetch" -> SingleFetch.run(request);
                    case "recover-copy" -> Logs.describeRecoveredCopy(request);
                    default -> GUESTS.get(guest).handle(verb, request);
                };
            }
        }
        return null;
    }

    static ObjectNode object() {
        return JSON.createObjectNode();
    }

    static JsonNode tree(Object value) {
        return JSON.valueToTree(value);
    }

    /** Clients report as things happen, because one that is frozen or killed cannot be asked afterwards. */
    static void report(String guest, String event, ObjectNode fields) {
        OUT.println(fields.put("guest", guest).put("event", event));
    }

    static Map<String, String> settings(JsonNode object) {
        Map<String, String> settings = new HashMap<>();
        object.properties().forEach(setting -> settings.put(setting.getKey(), setting.getValue().asText()));
        return settings;
    }
}
