package dev.treadle.cli.trace;

import static dev.treadle.cli.trace.Recorded.VERSION_1;
import static dev.treadle.cli.trace.Recorded.VERSION_2;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;

import dev.treadle.cli.trace.Step.Action;
import dev.treadle.internal.sched.Inspector.Delay;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A kept recording opens, and a bad file gets its cause named. */
@Timeout(60)
class FormatTest {
    @TempDir
    Path directory;

    @Test
    void everyReleaseReadsVersionOne() throws Exception {
        assertThat(Verdict.of(VERSION_1)).isEqualTo(new Verdict(List.of(), 4081, 0, List.of()));
        assertThat(new Views(VERSION_1, 0, Long.MAX_VALUE, _ -> {}).summary())
                .containsExactlyElementsOf(Files.readAllLines(VERSION_1.resolveSibling("version-1.txt")));
    }

    @Test
    void everyLaterReleaseReadsVersionTwo() throws Exception {
        Times times = Recorded.sound(VERSION_2).analysis().all.times;
        assertThat(Delay.values()).allMatch(delay -> times.delayed(delay) > 0);
        assertThat(Arrays.stream(Delay.values()).mapToLong(times::delayed).sum())
                .isLessThan(times.in(State.RUNNABLE));
        assertThat(new Views(VERSION_2, 0, Long.MAX_VALUE, _ -> {}).summary())
                .containsExactlyElementsOf(Files.readAllLines(VERSION_2.resolveSibling("version-2.txt")));
    }

    @Test
    void namesWhatIsWrongWithAFileThatShowsNothing() throws Exception {
        byte[] whole = Files.readAllBytes(VERSION_1);
        refuses(new byte[0], "it is empty");
        refuses(Files.readAllBytes(Path.of("pom.xml")), "not a JFR file");
        refuses(Arrays.copyOf(whole, 3), "truncated");
        refuses(Arrays.copyOf(whole, 500), "truncated");
        byte[] newer = whole.clone();
        newer[72] = 3; // After the header, and the first event's size, type, time and thread.
        refuses(newer, "format version 3, and this Treadle reads up to 2");
        Path foreign = directory.resolve("foreign.jfr");
        try (var recording = new jdk.jfr.Recording()) {
            recording.enable("jdk.JVMInformation");
            recording.start();
            recording.dump(foreign);
        }
        refuses(Files.readAllBytes(foreign), "a JFR recording, but not a trace");
        assertThatIOException().isThrownBy(() -> Verdict.of(directory)).withMessageContaining("not a regular file");
    }

    @Test
    void showsWhatIsWholeInATruncatedFile() throws Exception {
        byte[] whole = Files.readAllBytes(VERSION_1);
        long before = 0;
        for (int end = chunkEnd(whole, 0); end < whole.length; end = chunkEnd(whole, end)) {
            Verdict between = Verdict.of(write(Arrays.copyOf(whole, end)));
            Verdict within = Verdict.of(write(Arrays.copyOf(whole, end + 100)));
            assertThat(between.warnings()).singleElement().asString().contains("has no end");
            assertThat(within.warnings()).singleElement().asString().contains("truncated", "last 100 bytes");
            assertThat(within.events()).isEqualTo(between.events()).isGreaterThan(before);
            assertThat(within.violations()).isEmpty();
            before = within.events();
        }
        assertThat(before).isGreaterThan(1_000);
    }

    @Test
    void damageAnywhereGivesAMessageOrAView() throws Exception {
        byte[] whole = Files.readAllBytes(VERSION_1);
        var random = new Random(3);
        int noticed = 0;
        for (int i = 0; i < 100; i++) {
            byte[] damaged = whole.clone();
            damaged[random.nextInt(damaged.length)] ^= (byte) (1 + random.nextInt(255));
            Path file = write(damaged);
            try {
                var page = new Page(Page.MOST_STEPS);
                var analysis = new Analysis();
                Replay replay = new Replay(Window.ALL, page, analysis).run(file);
                analysis.finish();
                assertThat(new Summary(replay, analysis).lines()).isNotEmpty();
                page.write(replay, "", OutputStream.nullOutputStream());
                if (!replay.warnings().isEmpty() || replay.checker.violationCount > 0) noticed++;
            } catch (UnreadableTraceException e) {
                noticed++;
            }
        }
        assertThat(noticed).isGreaterThan(30);
    }

    @ParameterizedTest
    @MethodSource("kept")
    void windowsAddUpToTheWhole(Path file) throws Exception {
        Recorded whole = Recorded.of(file);
        long middle = whole.steps().get(whole.steps().size() / 2).time();
        Times all = whole.analysis().all.times;
        Times first = Recorded.of(file, new Window(0, middle)).analysis().all.times;
        Times second = Recorded.of(file, new Window(middle, Long.MAX_VALUE)).analysis().all.times;
        for (State state : whole.replay().world.states) {
            assertThat(first.in(state) + second.in(state)).as(state.name()).isEqualTo(all.in(state));
        }
        for (Delay delay : Delay.values()) {
            assertThat(first.delayed(delay) + second.delayed(delay))
                    .as(delay.label())
                    .isEqualTo(all.delayed(delay));
        }
        assertThatIOException()
                .isThrownBy(() -> Recorded.of(file, new Window(whole.replay().to() + 1, Long.MAX_VALUE)))
                .withMessageContaining("before the window begins");
    }

    @Test
    void tooLargeARecordingIsOfferedAWindowThatFits() throws Exception {
        var all = new Views(VERSION_1, 0, Long.MAX_VALUE, _ -> {});
        String refusal = catchThrowable(() -> all.page(OutputStream.nullOutputStream(), 1_000))
                .getMessage();
        Matcher offer = Pattern.compile("takes 1,000 events.* --from 0.000000 --to ([\\d.]+),")
                .matcher(refusal);
        assertThat(offer.find()).as(refusal).isTrue();
        var page = new ByteArrayOutputStream();
        new Views(VERSION_1, 0, Math.round(Double.parseDouble(offer.group(1)) * 1e9), _ -> {}).page(page, 1_000);
        assertThat(page.size()).isPositive();
    }

    @ParameterizedTest
    @MethodSource("kept")
    void perfettoGetsEachRunEachDelayAndBothEndsOfEachFlow(Path file) throws Exception {
        var out = new ByteArrayOutputStream();
        new Views(file, 0, Long.MAX_VALUE, _ -> {}).perfetto(out);
        List<JsonNode> events = new JsonMapper()
                .readTree(out.toByteArray())
                .get("traceEvents")
                .valueStream()
                .toList();
        Analysis analysis = Recorded.of(file).analysis();
        double running = events.stream()
                .filter(event -> event.at("/args/state").asString("").equals("running"))
                .mapToDouble(event -> event.get("dur").asDouble())
                .sum();
        assertThat(Math.round(running * 1_000)).isEqualTo(analysis.all.times.in(State.RUNNING));
        assertThat(count(events, "s")).isEqualTo(count(events, "f"));
        if (file.equals(VERSION_1))
            assertThat(count(events, "s")).isPositive(); // In the other, no goroutine wakes one.
        assertThat(count(events, "b")).isEqualTo(count(events, "e"));
        assertThat(events.stream().filter(event -> event.at("/cat").asString("").equals("region")))
                .hasSize(2 * (int) analysis.count(Action.REGION_BEGIN));
        for (Delay delay : Delay.values()) {
            double micros =
                    events.stream().mapToDouble(event -> microsIn(delay, event)).sum();
            assertThat(micros * 1_000)
                    .as(delay.label())
                    .isCloseTo((double) analysis.all.times.delayed(delay), within(1.0));
        }
    }

    /** Returns an event's part in the sum of one delay's times. */
    private static double microsIn(Delay delay, JsonNode event) {
        if (event.at("/args/state").asString("").equals("runnable, " + delay.label()))
            return event.get("dur").asDouble();
        if (!event.get("name").asString().equals(delay.label())) return 0;
        return (event.get("ph").asString().equals("e") ? 1 : -1)
                * event.get("ts").asDouble();
    }

    static List<Path> kept() {
        return List.of(VERSION_1, VERSION_2);
    }

    private static long count(List<JsonNode> events, String phase) {
        return events.stream()
                .filter(event -> event.get("ph").asString().equals(phase))
                .count();
    }

    private static int chunkEnd(byte[] file, int start) {
        return start + (int) ByteBuffer.wrap(file).getLong(start + 8);
    }

    private void refuses(byte[] content, String cause) throws IOException {
        Path file = write(content);
        assertThatIOException().isThrownBy(() -> Verdict.of(file)).withMessageContaining(cause);
    }

    private Path write(byte[] content) throws IOException {
        return Files.write(directory.resolve("given.jfr"), content);
    }
}
