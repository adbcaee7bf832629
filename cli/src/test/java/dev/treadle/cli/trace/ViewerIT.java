package dev.treadle.cli.trace;

import static dev.treadle.cli.Browser.Kind.CHROMIUM;
import static dev.treadle.cli.Browser.Kind.FIREFOX;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.cli.Browser;
import dev.treadle.diagnostics.Trace;
import dev.treadle.testing.Await;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.FieldSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.WheelInput.ScrollOrigin;

/** Moving about in the page and reading it, as a person would, in each browser and at each width. */
@Timeout(120)
class ViewerIT {
    private static final String LONG_NAME = "com.example.shop.fulfilment.OrderFulfilmentCoordinatorService$Worker";
    private static final int CALLERS = 12;

    /** For what does not depend on the width. */
    static final List<Arguments> EACH_BROWSER = List.of(arguments(CHROMIUM, 1440), arguments(FIREFOX, 1024));

    static final List<Arguments> EACH_BROWSER_AND_WIDTH = List.of(
            arguments(CHROMIUM, 1024), arguments(CHROMIUM, 1440), arguments(FIREFOX, 1440), arguments(FIREFOX, 1024));

    @RegisterExtension
    static final Browser browser = new Browser();

    private static String shop;
    private static String wide;
    private static String probes;

    @BeforeAll
    static void writePages(@TempDir Path directory) throws Exception {
        shop = Pages.write(directory, Recorded.VERSION_1, Window.ALL);
        wide = Pages.write(directory, recordSixteenProcessors(directory.resolve("wide.jfr")), Window.ALL);
        probes = Files.readString(Recorded.VERSION_1.resolveSibling("probes.js"));
    }

    /** Each caller loses its P in a blocking call, which gives it a lane below those of the Ps. */
    private static Path recordSixteenProcessors(Path file) throws IOException {
        var release = new CountDownLatch(1);
        var calling = new AtomicInteger();
        Channel<String> never = Channel.unbuffered();
        try (var scheduler = Scheduler.builder()
                        .name("a scheduler with a long name")
                        .maxProcs(16)
                        .build();
                var other = Scheduler.builder().maxProcs(1).build()) {
            try (var _ = Trace.start(file);
                    var _ = Trace.region("on a thread")) {
                Await.parked(scheduler.go(LONG_NAME, () -> {
                    try (var _ = Trace.region("endless")) {
                        for (String _ : never) {}
                    }
                }));
                other.run(() -> Programs.pingPong(300));
                for (int i = 0; i < CALLERS; i++) {
                    scheduler.go(
                            "caller " + i,
                            () -> Go.blocking(() -> {
                                calling.incrementAndGet();
                                Await.until(() -> release.getCount() == 0);
                                return 0;
                            }));
                }
                Await.until(() -> calling.get() == CALLERS);
            } finally {
                release.countDown();
                never.close();
            }
        }
        return file;
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER")
    void reloadBackAndASharedLinkShowTheSame(Browser.Kind kind, int width) {
        browser.use(kind, width);
        open(shop);
        String first = shown();
        browser.find("#search").sendKeys("reserve");
        awaitAddress("search=reserve");
        String searched = shown();
        browser.find("#members td button").click();
        browser.find("#waits td button").click();
        browser.find("[data-panel=replay]").click();
        browser.find("#forward").click();
        awaitAddress("event=" + browser.script("app.replay.position + 1"));
        String last = shown();
        assertThat(List.of(first, searched, last)).doesNotHaveDuplicates();
        assertThat(browser.script("location.hash")).contains("from=", "to=", "g=", "bar=", "tab=replay");

        browser.driver().navigate().refresh();
        browser.find("body[data-ready]");
        browser.addScript(probes);
        assertThat(shown()).isEqualTo(last);
        String link = browser.script("location.href");
        browser.script("history.go(-4)");
        Await.until(() -> shown().equals(searched));
        browser.driver().navigate().back();
        Await.until(() -> shown().equals(first));
        open(link);
        assertThat(shown()).isEqualTo(last);
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER")
    void anAddressIsOnlyText(Browser.Kind kind, int width) {
        browser.use(kind, width);
        String markup = "\"><img src=x onerror=alert()>(";
        var address = new StringBuilder(shop + "#");
        for (String key : List.of("search", "tab", "group", "regions", "g", "bar", "region", "event", "from", "to")) {
            address.append(key + "=" + URLEncoder.encode(markup, UTF_8) + "&");
        }
        open(address.toString());
        assertThat(browser.find("#search").getDomProperty("value")).isEqualTo(markup);
        assertThat(text("[aria-selected=true]")).isEqualTo("Charts");
        browser.find("[data-panel=goroutines]").click();
        assertThat(text("#path")).contains(markup);
        assertThat(browser.number("document.querySelectorAll('img').length")).isZero();

        browser.script("location.hash = 'tab=replay&event=1e9&from=-5&to=1e300&g=3&bar=-1&region=-1&%'");
        Await.until(() -> text("#selection").contains("G3"));
        assertThat(browser.script("app.timeline.isWhole")).isEqualTo("true");
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER")
    void aTooltipFollowsTheBarsUnderAStillPointerAndAClickPicksOne(Browser.Kind kind, int width) {
        browser.use(kind, width);
        open(shop + "#from=2.4&to=2.5");
        WebElement timeline = browser.find("#timeline");
        double whole = range();
        browser.actions()
                .scrollFromOrigin(ScrollOrigin.fromElement(timeline), 0, -150)
                .perform();
        Await.until(() -> range() < whole);
        double from = browser.number("app.timeline.from");
        browser.actions().dragAndDropBy(timeline, -100, 0).perform();
        assertThat(browser.number("app.timeline.from")).isGreaterThan(from);

        browser.script("app.timeline.show(0.2e9, 0.5e9)");
        Pages.pointAt(browser, "app.timeline.lanes.processors[0]");
        Await.until(() -> text("#tooltip").startsWith("G1 main\nrunning for"));
        browser.actions().sendKeys(Keys.ARROW_RIGHT.toString().repeat(20)).perform();
        Await.until(() -> !browser.find("#tooltip").isDisplayed());
        browser.script("app.timeline.show(3e9, 3e9 + 1000)");
        Await.until(() -> text("#tooltip").startsWith("G3 Shop.main:32\nrunning for"));
        browser.actions().click().perform();
        assertThat(text("#bar")).startsWith("G3: running for");
        assertThat(browser.number("app.timeline.from")).isEqualTo(3e9);
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER")
    void aWakerIsALinkAndEscapeLeadsBackToAll(Browser.Kind kind, int width) {
        browser.use(kind, width);
        open(shop + "#tab=goroutines");
        button("#groups", "Shop.main:35").click();
        button("#members", "G28 Shop.main:35").click();
        browser.find("#waits td button").click();
        assertThat(text("#bar")).startsWith("G28: blocked in sync.Mutex.Lock").endsWith("then woken by G17");
        button("#bar", "G17").click();
        assertThat(text("#bar")).startsWith("G17: running");
        browser.actions().sendKeys("[").perform();
        assertThat(text("#bar")).startsWith("G17: runnable");
        assertThat(text("#path")).isEqualTo("All goroutines › Shop.main:35 › G17 Shop.main:35");

        browser.actions().sendKeys(Keys.ESCAPE).perform();
        assertThat(text("#path")).isEqualTo("All goroutines › Shop.main:35");
        assertThat(browser.number("app.timeline.pinned.length")).isZero();
        button("#path", "All goroutines").click();
        assertThat(text("#totals h2")).isEqualTo("All goroutines");
        assertThat(text("#members .pager")).contains("of 123");

        // The other keys work again after a search, and while the replay's slider has the focus.
        browser.actions().sendKeys("/", Keys.ESCAPE, "0").perform();
        assertThat(browser.script("app.timeline.isWhole")).isEqualTo("true");
        browser.script("app.open('replay'), document.querySelector('#position').focus()");
        browser.actions().sendKeys("+").perform();
        assertThat(browser.script("app.timeline.isWhole")).isEqualTo("false");
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER_AND_WIDTH")
    void aPickedGoroutineComesIntoViewAtFullStrengthAmongSixteenPs(Browser.Kind kind, int width) {
        browser.use(kind, width);
        open(wide + "#tab=goroutines&search=fulfilment&from=0&to=0.000001");
        assertThat(browser.number("app.timeline.lanes.processors.length")).isGreaterThan(16);
        browser.script("app.timeline.scrollBy(1000)");
        assertThat(browser.number("app.timeline.scroll")).isPositive();
        browser.script("scrollTo(0, 10000)");
        browser.find("#members td button").click();
        assertThat(browser.script("probes.followedIsInView()")).isEqualTo("true");

        // The search has not found it, and its bar is in the last lane.
        browser.script("app.search('player')");
        browser.script("app.selectSpan(app.timeline.lanes.all.at(-1).items.at(-1))");
        assertThat(browser.number("app.timeline.scroll")).isPositive();
        assertThat(browser.script("probes.followedIsInView()")).isEqualTo("true");
        for (String lane : List.of("app.timeline.pinned[0]", "app.timeline.lanes.all.at(-1)")) {
            assertThat(browser.script("probes.colorOfPickedBar(" + lane + ")"))
                    .isEqualTo(browser.script("app.model.stateColor(app.model.state[app.state.step])"));
        }

        browser.find("[data-panel=replay]").click();
        WebElement chip = browser.find("#diagram button.chip");
        String id = chip.getText();
        chip.click();
        assertThat(browser.script("app.timeline.pinned[0].name")).isEqualTo(id);
        assertThat(text("[aria-selected=true]")).isEqualTo("Replay");
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER_AND_WIDTH")
    void chartsShowPeaksOnATimeAxisAndMoveTheTimeline(Browser.Kind kind, int width) {
        browser.use(kind, width);
        open(shop);
        int most = (int) browser.number("probes.mostAtOnce('runnable')");
        assertThat(text(".u-legend")).containsPattern("runnable\\s*peak " + most + ", mean ");
        assertThat(browser.number("Math.max(...app.charts.plots[0].plot.data[1])"))
                .isEqualTo(most);
        assertThat(browser.script("probes.textsDrawn(() => app.charts.plots[0].plot.batch(() => app.charts.update()))"))
                .containsPattern("1(\\.0)? s, .*3(\\.0)? s");

        WebElement chart = browser.find(".u-over");
        browser.script("document.querySelector('.u-over').scrollIntoView({ block: 'nearest' })");
        double whole = range();
        int quarter = chart.getSize().getWidth() / 4;
        browser.actions().dragAndDropBy(chart, quarter, 0).perform();
        assertThat(browser.number("app.timeline.from") / whole).isCloseTo(0.5, within(0.01));
        assertThat(range() / whole).isCloseTo(0.25, within(0.01));
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER")
    void tablesPageAndSortBothWays(Browser.Kind kind, int width) {
        browser.use(kind, width);
        open(shop + "#tab=goroutines");
        button("#members", "goroutine").click();
        assertThat(text("#members td")).isEqualTo("G1 main");
        button("#members", "Next").click();
        assertThat(text("#members td")).startsWith("G16 ");
        assertThat(text("#members .pager")).contains("16 to 30 of 123");
        button("#members", "goroutine").click();
        assertThat(text("#members td")).startsWith("G147 ");
        button("#groups", "running").click();
        assertThat(text("#groups [aria-sort=ascending]")).isEqualTo("running");
        assertThat(text("#groups td")).isEqualTo("Shop.main:30");
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER")
    void searchFindsLabelsAsTheyAreShown(Browser.Kind kind, int width) {
        browser.use(kind, width);
        open(shop);
        Map.of(
                        "G33 Shop.main:35", "1 goroutine",
                        "G100 Shop.mai…", "1 goroutine",
                        "order in G33", "1 goroutine",
                        "region price", "120 goroutines",
                        "syscall", "2 goroutines",
                        "Shop.main:3", "122 goroutines",
                        "GC pauses", "1 lane",
                        "woken by thread", "121 goroutines",
                        "G999", "nothing found")
                .forEach((query, found) -> assertThat(browser.script("probes.search('" + query + "')"))
                        .as(query)
                        .isEqualTo(found));
        browser.script("app.search('G28'), app.timeline.show(2.4e9, 2.8e9)");
        assertThat(browser.script("probes.labelsNotFound()")).isEmpty();
        open(wide);
        browser.script("app.search('endless')");
        assertThat(browser.script("probes.labelsNotFound()")).isEmpty();
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER_AND_WIDTH")
    void nothingOverlapsOrIsSqueezedInEitherTheme(Browser.Kind kind, int width) {
        browser.use(kind, width);
        open(wide + "#search=fulfilment");
        for (String tab : List.of("charts", "goroutines", "regions", "replay")) {
            browser.find("[data-panel=" + tab + "]").click();
            assertThat(browser.script("probes.layoutFaults()")).as(tab).isEmpty();
        }
        assertThat(browser.find("#members td button").getDomProperty("innerHTML"))
                .endsWith("fulfilment.<wbr>OrderFulfilmentCoordinatorService<wbr>$Worker");
        assertThat(text("#legend")).contains("runnable", "blocked", "steals", "zoom", "Esc", "player");
        assertThat(browser.number("probes.brightness()")).isGreaterThan(200);
        browser.find("#theme [value=dark]").click();
        try {
            assertThat(browser.number("probes.brightness()")).isLessThan(55);
        } finally {
            browser.find("#theme option").click();
        }
    }

    @ParameterizedTest
    @FieldSource("EACH_BROWSER_AND_WIDTH")
    void arrowsLeaveBarsVisibleAndNoIdIsCut(Browser.Kind kind, int width) {
        browser.use(kind, width);
        open(shop);
        assertThat(browser.number("probes.mostCoveredByArrows()")).isBetween(0.01, 0.2);
        assertThat(browser.script("probes.cutsOf('G18 worker 1234')"))
                .isEqualTo("|G18|G18 work…|G18 worke…|G18 worker…|G18 worker 1234");
    }

    private static void open(String address) {
        Pages.open(browser, address);
        browser.addScript(probes);
    }

    private static void awaitAddress(String part) {
        Await.until(() -> browser.script("location.hash").contains(part));
    }

    private static String shown() {
        return browser.script("probes.shown()");
    }

    private static double range() {
        return browser.number("app.timeline.to - app.timeline.from");
    }

    private static String text(String selector) {
        return browser.find(selector).getText();
    }

    private static WebElement button(String place, String label) {
        return browser.find(place).findElement(By.xpath(".//button[.='" + label + "']"));
    }
}
