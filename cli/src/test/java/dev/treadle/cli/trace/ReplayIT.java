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

    @Test
    void givesNoReasonThatAnOldRecordingLacks() throws Exception {
        String forms = formsOfTrueSentences(Recorded.VERSION_1, Window.ALL, false, false)
                + formsOfTrueSentences(Recorded.VERSION_2, Window.ALL, false, false);
        assertThat(forms)
                .contains("goroutines at once", "is preempted", "back from its blocking call", "Still runnable")
                .doesNotContain("a timer", "the netpoller", "slice is used up", "for short work", "the turn of");
    }

    /** The recording is a kept one, since a live run cannot be made to preempt for each cause. */
    @Test
    void jumpsToEachStealPreemptionAndHandOffThatItCountsAndExplainsEachBox() throws Exception {
        assertThat(formsOfTrueSentences(Recorded.CAUSES, Window.ALL, false, false))
                .contains("for short work", "the turn of other long work", "computing without a P");
        assertThat(BROWSER.find("#facts").getText()).contains(" 9 steals · 35 preemptions · 1 hand-off ");
        assertThat(BROWSER.number("app.timeline.arrows.steps['hand-off'].length"))
                .isOne();
        BROWSER.find("[data-panel=replay]").click();
        assertThat(jumps("next-steal", "steals")).isEqualTo(9);
        assertThat(jumps("next-hand-off", "is handed off")).isOne();
        assertThat(jumps("next-preemption", "is preempted")).isEqualTo(35);
        assertThat(BROWSER.script("[...document.querySelectorAll('.place')].map(row => row.firstChild)"
                        + ".filter(name => !name.title || !$('meanings').innerText.includes(name.title)).length"))
                .isEqualTo("0");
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

    /** Presses the button from the replay's start to its end, and returns how often, or -1 if a sentence lacks the words. */
    private static long jumps(String button, String words) {
        return (long) BROWSER.number("""
                ((button, words) => {
                  let told = 0;
                  for (app.replay.seek(0); !button.disabled; told++) {
                    button.click();
                    if (!$('story').textContent.includes(words)) return -1;
                  }
                  return told;
                })($('%s'), '%s')""".formatted(button, words));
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
