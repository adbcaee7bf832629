package dev.treadle.cli.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Channel;
import dev.treadle.Scheduler;
import dev.treadle.SchedulingGroup;
import dev.treadle.cli.Browser;
import dev.treadle.diagnostics.Trace;
import dev.treadle.internal.sched.Inspector.Delay;
import dev.treadle.testing.Await;
import dev.treadle.testing.Spin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;

/** What the page says of a recording, in Chromium. {@link ViewerIT} tests moving about in it. */
@Timeout(120)
class PageIT {
    @RegisterExtension
    static final Browser browser = new Browser();

    @TempDir
    Path directory;

    @Test
    void agreesWithTheSummaryAndLeadsToTheWorstWait() throws Exception {
        open(Recorded.VERSION_1);
        Recorded recorded = Recorded.of(Recorded.VERSION_1);
        Analysis analysis = recorded.analysis();
        assertThat(browser.find("#facts").getText())
                .contains(analysis.thefts + " steals", analysis.count(Step.Action.HAND_OFF) + " hand-offs");
        assertThat(browser.number("app.timeline.arrows.steps.steal.length")).isEqualTo((double) analysis.thefts);
        // The chart's means, times the recording's length, are the time spent running.
        assertThat(browser.number("sum(app.charts.means[RUNNING]) / BUCKETS * app.model.to")
                        / analysis.all.times.in(State.RUNNING))
                .isBetween(0.9999, 1.0001);

        browser.find("[data-panel=goroutines]").click();
        for (State state : recorded.replay().world.states) {
            assertThat(browser.number(
                            "app.model.account([...app.model.goroutineId.keys()]).times[" + state.index() + "]"))
                    .isEqualTo((double) analysis.all.times.in(state));
        }
        assertThat(browser.script("JSON.stringify(app.tables.details.histogram.data[1])"))
                .isEqualTo(Arrays.toString(analysis.latencies).replace(" ", ""));
        Analysis.Wait worst = analysis.worstWaits.heaviestFirst().getFirst();
        assertThat(browser.find("#worst td button").getText())
                .isEqualTo(worst.goroutine().label());
        browser.find("#worst td button").click();
        assertThat(browser.number("app.timeline.from"))
                .isBetween(worst.start() - worst.nanos() / 2.0, (double) worst.start());

        browser.find("[data-panel=regions]").click();
        browser.find("#region-list td button").click();
        assertThat(browser.find("#region-detail").getText())
                .contains("order in G"
                        + analysis.slowestRegions.heaviestFirst().getFirst().owner());
        browser.find("#search").sendKeys(" RESERVE ");
        Await.until(() -> browser.find("#found").getText().equals("120 goroutines"));
    }

    @Test
    void replaysRunnextAndTheRingAsTheRulesSay() throws Exception {
        Path file = directory.resolve("five.jfr");
        try (var _ = Trace.start(file);
                var scheduler = Scheduler.builder()
                        .maxProcs(1)
                        .maxDetached(0)
                        .policy(Scheduler.Policy.GO)
                        .build()) {
            scheduler.run(() -> {
                for (int i = 1; i <= 3; i++) scheduler.go("child " + i, () -> {});
                Trace.region("spawned").close();
            });
        }
        open(file);
        browser.find("[data-panel=replay]").click();
        int stories = 0;
        for (; !browser.find("#story").getText().contains("enters region spawned"); stories++)
            browser.find("#forward").click();
        assertThat(stories).isGreaterThan(10);
        assertThat(chips("runnext")).isEqualTo("child 3");
        assertThat(chips("ring")).isEqualTo("child 1,child 2");
        browser.find("#back").click();
        assertThat(browser.find("#story").getText()).containsPattern("moves from .*P0’s runnext to .*P0’s ring");
        browser.find("#back").click();
        assertThat(chips("ring")).isEqualTo("child 1");
    }

    @Test
    void showsWhatThePolicyHoldsBack() throws Exception {
        open(Recorded.VERSION_2);
        Analysis analysis = Recorded.of(Recorded.VERSION_2).analysis();
        assertThat(browser.find("#facts").getText())
                .contains(analysis.suspensions + " suspended", analysis.detaches + " detached");
        assertThat(browser.number(
                        "app.timeline.lanes.all.flatMap(lane => app.timeline.lanes.gaps.includes(lane) ? [] : lane.items)"
                                + ".filter(span => app.model.state[span] === DETACHED).length"))
                .as("detached bars")
                .isEqualTo((double) analysis.detaches);
        assertThat(browser.script("app.timeline.lanes.all.map(lane => lane.name)"))
                .contains("held for memory");
        assertThat(browser.number("Math.max(...app.charts.peaks[LEVEL.WITH_P])"))
                .isEqualTo(2);
        browser.find("[data-panel=goroutines]").click();
        assertThat(browser.script("JSON.stringify(app.tables.details.histogram.data[1])"))
                .isEqualTo(Arrays.toString(analysis.latencies).replace(" ", ""));
        for (Delay delay : Delay.values()) {
            assertThat(browser.find("#detail .breakdown").getText()).contains(delay.label());
            String queue = "SUSPENDED + app.model.delays.indexOf('" + delay.label() + "')";
            assertThat(browser.number("app.model.account([...app.model.goroutineId.keys()]).delays[" + queue + "]"))
                    .isEqualTo((double) analysis.all.times.delayed(delay));
        }

        browser.find("[data-panel=replay]").click();
        browser.script("app.replay.seek(app.model.action.indexOf(app.model.ACTION.SUSPEND))");
        assertThat(browser.find("#story").getText()).contains("and is suspended there");
        assertThat(chips("suspended")).isNotEmpty();
        browser.script("app.replay.seek(app.model.queue.indexOf(HELD))");
        assertThat(browser.find("#story").getText()).contains("long work is ahead of it");
        assertThat(chips("held behind long work")).isNotEmpty();
    }

    @Test
    void leadsToTheLineOfAWait() throws Exception {
        Path file = directory.resolve("line.jfr");
        Channel<String> bell = Channel.unbuffered();
        var line = new AtomicInteger();
        try (var _ = Trace.start(file);
                var scheduler = Scheduler.builder().maxProcs(1).build()) {
            Await.parked(scheduler.go("doorman", () -> {
                line.set(new Throwable().getStackTrace()[0].getLineNumber() + 1);
                bell.receive();
            }));
            scheduler.go("ringer", () -> bell.send("ring"));
        }
        open(file);
        browser.script("app.search('doorman')");
        String shown = browser.find("#lines td button").getText();
        assertThat(shown).startsWith("PageIT.").endsWith(":" + line);
        browser.find("#lines td button").click();
        assertThat(browser.find("#bar").getText()).contains("blocked in chan receive for", "at " + shown, "woken by G");
        Pages.pointAt(browser, "app.timeline.pinned[0]");
        Await.until(() -> browser.find("#tooltip").getText().contains("\nat " + shown + "\n"));
        browser.script("app.search('blocked in chan receive at " + shown + "')");
        assertThat(browser.find("#found").getText()).isEqualTo("1 goroutine");
    }

    @Test
    void marksRegionsThatAreCutOrUnfinishedAndExplainsAPlatformThreads() throws Exception {
        Path file = directory.resolve("regions.jfr");
        try (var _ = Trace.start(file)) {
            Trace.region("on a thread").close();
            var _ = Trace.region("endless");
        }
        open(file);
        browser.script("app.search('endless')");
        assertThat(browser.find("#region-list").getText()).contains("unfinished", "at least");
        browser.script("app.search('on a thread')");
        browser.find("#region-list td button").click();
        assertThat(browser.find("#region-list tbody").getText())
                .contains("platform thread")
                .doesNotContain("unfinished", " 0 ");
        assertThat(browser.find("#region-detail .mark").getText()).contains("no goroutine");
        assertThat(browser.script("app.timeline.pinned[0].name"))
                .isEqualTo(Thread.currentThread().getName());

        Pages.open(browser, Pages.write(directory, Recorded.VERSION_1, new Window(2_500_000_000L, 2_600_000_000L)));
        browser.find("[data-panel=regions]").click();
        assertThat(browser.find("#region-list td").getText()).endsWith("cut by the window");
        browser.find("#region-list td button").click();
        assertThat(browser.script("app.timeline.pinned[1].look(app.state.region).label()"))
                .isEqualTo("order, cut by the window");
        assertThat(browser.find("#region-waits").getText()).contains("at least");
    }

    @Test
    void namesStayTextAndWarningsShow() throws Exception {
        String name = "</script><img src=x onerror=alert()>{{data}}";
        Path file = directory.resolve("<b>.jfr");
        try (var _ = Trace.start(file);
                var scheduler = Scheduler.builder().name(name).build()) {
            scheduler.go(name, () -> Trace.region(name).close());
        }
        byte[] whole = Files.readAllBytes(file);
        open(Files.write(file, Arrays.copyOf(whole, whole.length - 1)));
        assertThat(browser.find("#title").getText()).isEqualTo("<b>.jfr");
        assertThat(browser.find("#warnings").getText()).contains("truncated");
        for (String panel : List.of("goroutines", "regions")) {
            browser.find("[data-panel=" + panel + "]").click();
            assertThat(browser.find("#" + panel).getText()).contains(name);
        }
        browser.find("[data-panel=replay]").click();
        assertThat(browser.script("document.querySelectorAll('img').length")).isEqualTo("0");
    }

    @Test
    void showsAGoroutinesSchedulingGroupAndItsQueue() throws Exception {
        String name = "<img src=x onerror=alert()>";
        SchedulingGroup group = SchedulingGroup.named(name);
        Path file = directory.resolve("groups.jfr");
        try (var _ = Trace.start(file);
                var scheduler = Scheduler.builder().maxProcs(1).build()) {
            var stop = new AtomicBoolean();
            for (int i = 0; i < 3; i++) {
                scheduler.go("member", () -> {
                    try (var _ = group.enter()) {
                        Spin.preemptiblyUntil(stop::get);
                    }
                });
            }
            Await.until(group::isOverloaded);
            scheduler.go("late", () -> stop.set(true));
        }
        assertThat(Recorded.sound(file).analysis().schedulingGroups.get(name).count)
                .isEqualTo(3);
        open(file);
        browser.find("[data-panel=goroutines]").click();
        browser.script("app.select(app.model.goroutineName.indexOf(app.model.texts.indexOf('member')))");
        assertThat(browser.find("#detail h2").getText()).endsWith("member, in scheduling group " + name);
        browser.find("[data-panel=replay]").click();
        browser.script("app.replay.seek(app.model.queue.lastIndexOf(GROUP))");
        assertThat(browser.find("#story").getText()).contains("to its group’s queue, since the Ps are being split");
        assertThat(chips("scheduling groups")).containsAnyOf("late", "member");
        assertThat(browser.script("document.querySelectorAll('img').length")).isEqualTo("0");
    }

    @Test
    void aRecordingOfNothingOpens() throws Exception {
        Path file = directory.resolve("nothing.jfr");
        Trace.start(file).close();
        open(file);
        for (WebElement tab : browser.driver().findElements(By.cssSelector("[role=tab]"))) tab.click();
        assertThat(browser.find("#facts").getText()).contains("0 goroutines");
    }

    private void open(Path recording) throws IOException {
        Pages.open(browser, Pages.write(directory, recording, Window.ALL));
    }

    /** Returns the names of the goroutines in one of the diagram's places. */
    private static String chips(String place) {
        return browser.script(
                "[...[...document.querySelectorAll('.place')].find(row => row.firstChild.textContent === '" + place
                        + "').querySelectorAll('.chip')].map(chip => chip.title.replace(/^\\S+ /, '')).join()");
    }
}
