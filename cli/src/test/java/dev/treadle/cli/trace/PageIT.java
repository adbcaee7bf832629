package dev.treadle.cli.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Scheduler;
import dev.treadle.SchedulingGroup;
import dev.treadle.cli.Chromium;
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
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.interactions.WheelInput.ScrollOrigin;

/** The page in Chromium, used as a person would. Any message on the console fails a test. */
@Timeout(120)
class PageIT {
    private static ChromeDriver browser;

    @TempDir
    Path directory;

    @BeforeAll
    static void startBrowser() {
        browser = Chromium.start();
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) browser.quit();
    }

    @AfterEach
    void consoleIsEmpty() {
        assertThat(browser.manage().logs().get("browser").getAll()).isEmpty();
        assertThat(script("performance.getEntriesByType('resource').length")).isEqualTo("0");
    }

    @Test
    void zoomsPansAndFollowsAClickedGoroutine() throws Exception {
        open(Recorded.VERSION_1);
        WebElement timeline = find("#timeline");
        double whole = number("app.timeline.to - app.timeline.from");
        new Actions(browser)
                .scrollFromOrigin(ScrollOrigin.fromElement(timeline), 0, -150)
                .perform();
        Await.until(() -> number("app.timeline.to - app.timeline.from") < whole);
        double from = number("app.timeline.from");
        new Actions(browser).dragAndDropBy(timeline, -100, 0).perform();
        assertThat(number("app.timeline.from")).isGreaterThan(from);

        // Fills the view with the first bar of P0, and clicks in its lane.
        script("(lane => app.timeline.show(lane.starts[0], lane.ends[0]))(app.timeline.lanes.processors[0])");
        int down = (int) number("app.timeline.middle(app.timeline.lanes.processors[0]) - app.timeline.height / 2");
        String owner = script("app.model.label(app.model.goroutine[app.timeline.lanes.processors[0].items[0]])");
        new Actions(browser).moveToElement(timeline, 0, down).perform();
        assertThat(find("#tooltip").getText()).startsWith(owner).contains("running for");
        new Actions(browser).click().perform();
        assertThat(find("#detail h2").getText()).startsWith(owner);
    }

    @Test
    void agreesWithTheSummaryAndLeadsToTheWorstWait() throws Exception {
        open(Recorded.VERSION_1);
        Recorded recorded = Recorded.of(Recorded.VERSION_1);
        Analysis analysis = recorded.analysis();
        assertThat(find("#facts").getText())
                .contains(analysis.thefts + " steals", analysis.count(Step.Action.HAND_OFF) + " hand-offs");
        assertThat(number("app.timeline.arrows.steal.length")).isEqualTo((double) analysis.thefts);
        // The chart's means, times the recording's length, are the time spent running.
        assertThat(number("app.charts.plots[0].plot.data[1].reduce((a, b) => a + b) / 500 * app.model.to")
                        / analysis.all.times.in(State.RUNNING))
                .isBetween(0.9999, 1.0001);

        find("[data-panel=goroutines]").click();
        for (State state : recorded.replay().world.states) {
            assertThat(number("app.model.account([...app.model.goroutineId.keys()]).times[" + state.index() + "]"))
                    .isEqualTo((double) analysis.all.times.in(state));
        }
        assertThat(script("JSON.stringify(app.tables.histogram.data[1])"))
                .isEqualTo(Arrays.toString(analysis.latencies).replace(" ", ""));
        Analysis.Wait worst = analysis.worstWaits.heaviestFirst().getFirst();
        assertThat(find("#worst button").getText()).isEqualTo(worst.goroutine().label());
        find("#worst button").click();
        assertThat(number("app.timeline.from")).isBetween(worst.start() - worst.nanos() / 2.0, (double) worst.start());

        find("[data-panel=regions]").click();
        find("#region-list td button").click();
        assertThat(find("#region-detail").getText())
                .contains("order in G"
                        + analysis.slowestRegions.heaviestFirst().getFirst().owner());
        find("#search").sendKeys(" RESERVE ");
        Await.until(() -> find("#found").getText().equals("120 found"));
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
        find("[data-panel=replay]").click();
        int stories = 0;
        for (; !find("#story").getText().contains("enters region spawned"); stories++)
            find("#forward").click();
        assertThat(stories).isGreaterThan(10);
        assertThat(chips("runnext")).isEqualTo("child 3");
        assertThat(chips("ring")).isEqualTo("child 1,child 2");
        find("#back").click();
        assertThat(find("#story").getText()).containsPattern("moves from .*P0’s runnext to .*P0’s ring");
        find("#back").click();
        assertThat(chips("ring")).isEqualTo("child 1");
    }

    @ParameterizedTest
    @MethodSource("dev.treadle.cli.trace.FormatTest#kept")
    void tellsEveryStepOfARealProgram(Path file) throws Exception {
        open(file);
        assertThat(
                        script(
                                "[...app.model.time.keys()].map(i => app.replay.tell(i)).filter(s => /undefined|NaN|null/.test(s)).join()"))
                .isEmpty();
    }

    @Test
    void showsWhatThePolicyHoldsBack() throws Exception {
        open(Recorded.VERSION_2);
        Analysis analysis = Recorded.of(Recorded.VERSION_2).analysis();
        assertThat(find("#facts").getText())
                .contains(analysis.suspensions + " by suspension", analysis.detaches + " detached");
        assertThat(script("app.timeline.lanes.all.map(lane => lane.name)")).contains("held for memory");
        assertThat(number("Math.max(...app.charts.plots[2].plot.data[2])"))
                .as("Ms with a P")
                .isBetween(1.9, 2.001);
        find("[data-panel=goroutines]").click();
        assertThat(script("JSON.stringify(app.tables.histogram.data[1])"))
                .isEqualTo(Arrays.toString(analysis.latencies).replace(" ", ""));
        for (Delay delay : Delay.values()) {
            assertThat(find("#detail .breakdown").getText()).contains(delay.label());
            String queue = "SUSPENDED + app.model.delays.indexOf('" + delay.label() + "')";
            assertThat(number("app.model.account([...app.model.goroutineId.keys()]).delays[" + queue + "]"))
                    .isEqualTo((double) analysis.all.times.delayed(delay));
        }

        find("[data-panel=replay]").click();
        script("app.replay.seek(app.model.action.indexOf(app.model.ACTION.SUSPEND))");
        assertThat(find("#story").getText()).contains("which is suspended in G");
        assertThat(chips("suspended")).isNotEmpty();
        script("app.replay.seek(app.model.queue.indexOf(HELD))");
        assertThat(find("#story").getText()).contains("have all turned out long");
        assertThat(chips("held behind long work")).isNotEmpty();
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
        assertThat(find("#title").getText()).isEqualTo("<b>.jfr");
        assertThat(find("#warnings").getText()).contains("truncated");
        for (String panel : List.of("goroutines", "regions")) {
            find("[data-panel=" + panel + "]").click();
            assertThat(find("#" + panel).getText()).contains(name);
        }
        find("[data-panel=replay]").click();
        assertThat(script("document.querySelectorAll('img').length")).isEqualTo("0");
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
        find("[data-panel=goroutines]").click();
        script("app.select(app.model.goroutineName.indexOf(app.model.texts.indexOf('member')))");
        assertThat(find("#detail h2").getText()).endsWith("member, in scheduling group " + name);
        find("[data-panel=replay]").click();
        script("app.replay.seek(app.model.queue.lastIndexOf(GROUP))");
        assertThat(find("#story").getText()).contains("to its group’s queue, since Ps are short");
        assertThat(chips("scheduling groups")).containsAnyOf("late", "member");
        assertThat(script("document.querySelectorAll('img').length")).isEqualTo("0");
    }

    @Test
    void aRecordingOfNothingOpens() throws Exception {
        Path file = directory.resolve("nothing.jfr");
        Trace.start(file).close();
        open(file);
        for (WebElement tab : browser.findElements(By.cssSelector("[role=tab]"))) tab.click();
        assertThat(find("#facts").getText()).contains("0 goroutines");
    }

    private void open(Path recording) throws IOException {
        Path page = directory.resolve("page.html");
        try (var out = Files.newOutputStream(page)) {
            new Views(recording, 0, Long.MAX_VALUE, _ -> {}).page(out);
        }
        browser.get(page.toUri().toString());
        find("body[data-ready]");
    }

    /** Returns the names of the goroutines in one of the diagram's places. */
    private static String chips(String place) {
        return script("[...[...document.querySelectorAll('.place')].find(row => row.firstChild.textContent === '"
                + place + "').querySelectorAll('.chip')].map(chip => chip.title.replace(/^\\S+ /, '')).join()");
    }

    private static WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private static String script(String expression) {
        return String.valueOf(browser.executeScript("return " + expression));
    }

    private static double number(String expression) {
        return Double.parseDouble(script(expression));
    }
}
