package dev.treadle.cli.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.SchedulingGroup;
import dev.treadle.Task;
import dev.treadle.cli.Browser;
import dev.treadle.diagnostics.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Every sentence of the replay agrees with the diagram before and after it. {@code check-story.js} has the rules. */
@Timeout(120)
class ReplayIT {
    @RegisterExtension
    static final Browser BROWSER = new Browser();

    private static final Path RULES = Recorded.VERSION_1.resolveSibling("check-story.js");

    @TempDir
    Path directory;

    @Test
    void tellsTheTruthOfOneProcessorAndDrawsItsQueuesInOrder() throws Exception {
        Path file = record(Scheduler.builder().maxProcs(1).policy(Scheduler.Policy.GO), () -> {
            Scenarios.overflowARing();
            Scenarios.interruptASleep();
            Scenarios.waitWhileLocked();
            Scenarios.readFromASocket();
            Scenarios.returnFromACall();
        });
        assertThat(formsOfTrueSentences(file, Window.ALL, true, true))
                .contains(
                        "the ring is full",
                        "as that P’s share",
                        "has taken its place",
                        "an interrupt from <G>",
                        "a timer",
                        "locked to another M",
                        "locked to it",
                        "back from its blocking call",
                        "no M of this scheduler");
        // A window that opens just after the overflow has to find each queue in its order.
        long overflow = Recorded.of(file).steps().stream()
                .filter(step -> step.text().equals("overflow"))
                .toList()
                .getLast()
                .time();
        assertThat(formsOfTrueSentences(file, new Window(overflow + 1, Long.MAX_VALUE), true, true))
                .contains("<G> is <*> already");
    }

    @Test
    void tellsTheTruthOfTheftsSuspensionResizingAndGroups() throws Exception {
        Path file = record(Scheduler.builder().maxProcs(3), () -> {
            Scenarios.feedThieves();
            Scenarios.waitWhileLocked();
            Scenarios.suspendAndResize();
            try (var _ = SchedulingGroup.named("replayed").enter()) {
                Scenarios.suspendAndResize();
            }
            Go.gosched();
        });
        assertThat(formsOfTrueSentences(file, Window.ALL, false, false))
                .contains("steals", "is granted", "changes to", "fewer Ps", "for short work", "gives up its turn");
    }

    /** A live run cannot be made to preempt for each cause. */
    @Test
    void tellsEachPreemptionWithItsOwnCause() throws Exception {
        assertThat(formsOfTrueSentences(Recorded.CAUSES, Window.ALL, false, false))
                .contains("for short work", "the turn of other long work", "Thread <M> (enters|leaves)");
    }

    @Test
    void givesNoReasonThatAnOldRecordingLacks() throws Exception {
        String forms = formsOfTrueSentences(Recorded.VERSION_1, Window.ALL, false, false)
                + formsOfTrueSentences(Recorded.VERSION_2, Window.ALL, false, false);
        assertThat(forms)
                .contains("goroutines at once", "is preempted", "back from its blocking call", "Still runnable")
                .doesNotContain("a timer", "the netpoller", "slice is used up", "for short work", "the turn of");
    }

    @Test
    void jumpsToTheNextStealPreemptionAndHandOffAndExplainsEachBox() throws Exception {
        open(Recorded.VERSION_1, Window.ALL);
        BROWSER.find("[data-panel=replay]").click();
        BROWSER.find("#next-steal").click();
        assertThat(BROWSER.find("#story").getText()).contains("steals");
        BROWSER.find("#next-preemption").click();
        assertThat(BROWSER.find("#story").getText()).contains("is preempted");
        BROWSER.find("#next-hand-off").click();
        assertThat(BROWSER.find("#story").getText()).contains("is handed off");
        assertThat(BROWSER.script("[...document.querySelectorAll('.place')].map(row => row.firstChild)"
                        + ".filter(name => !name.title || !$('meanings').innerText.includes(name.title)).length"))
                .isEqualTo("0");

        BROWSER.script("app.replay.seek(0)");
        String jumps =
                "(() => { let n = 0; for (; !$('next-steal').disabled; n++) $('next-steal').click(); return n; })()";
        assertThat(BROWSER.number(jumps))
                .isEqualTo((double) Recorded.of(Recorded.VERSION_1).analysis().thefts);
    }

    @Test
    void thePageAndTheSummaryGiveTheSameTimeByLine() throws Exception {
        Path file = record(Scheduler.builder().maxProcs(1), () -> Programs.pingPong(3_000));
        open(file, Window.ALL);
        assertThat(Recorded.sound(file).replay().waits.rows()).isNotEmpty().allSatisfy(row -> {
            String inPage = "app.model.lines.times([...app.model.goroutineId.keys()]).find(row => row.line === '"
                    + row.line() + "' && row.state === " + row.reason().index() + ").nanos";
            assertThat(BROWSER.number(inPage)).isCloseTo((double) row.nanos(), within(5.0));
        });
    }

    /** Returns the forms of the sentences and reasons that were used. */
    private String formsOfTrueSentences(Path file, Window window, boolean exact, boolean sliced) throws IOException {
        open(file, window);
        assertThat(String.valueOf(BROWSER.driver().executeScript(Files.readString(RULES), exact, sliced)))
                .as("untrue sentences")
                .isEmpty();
        return BROWSER.script("formsUsed.join('\\n')");
    }

    private void open(Path file, Window window) throws IOException {
        Pages.open(BROWSER, Pages.write(directory, file, window));
    }

    private Path record(Scheduler.Builder builder, Task<Exception> program) throws Exception {
        Path file = directory.resolve("trace.jfr");
        try (var _ = Trace.start(file);
                var scheduler = builder.build()) {
            scheduler.run(program);
        }
        return file;
    }
}
