package dev.treadle.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.Await;
import java.io.File;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.firefox.FirefoxDriver;
import org.openqa.selenium.firefox.FirefoxOptions;
import org.openqa.selenium.firefox.GeckoDriverService;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.remote.RemoteWebDriver;

/**
 * The browsers of a class of tests, each started on first use. A test fails if its page writes to the console or loads
 * anything.
 */
public final class Browser implements AfterEachCallback, AfterAllCallback {
    /** Which browser. */
    public enum Kind {
        CHROMIUM,
        FIREFOX
    }

    private static final int HEIGHT = 768;

    private final Map<Kind, RemoteWebDriver> started = new EnumMap<>(Kind.class);
    private final List<String> console = new CopyOnWriteArrayList<>();
    private Kind kind = Kind.CHROMIUM;

    /** Goes on in this browser, with a page of this width and of a small laptop's height. */
    public void use(Kind next, int width) {
        kind = next;
        if (number("innerWidth") == width && number("innerHeight") == HEIGHT) return;
        Dimension outer = driver().manage().window().getSize();
        driver().manage()
                .window()
                .setSize(new Dimension(
                        outer.width + width - (int) number("innerWidth"),
                        outer.height + HEIGHT - (int) number("innerHeight")));
        Await.until(() -> number("innerWidth") == width && number("innerHeight") == HEIGHT);
    }

    public RemoteWebDriver driver() {
        return started.computeIfAbsent(kind, _ -> {
            RemoteWebDriver driver = kind == Kind.CHROMIUM ? chromium() : firefox();
            driver.manage().timeouts().implicitlyWait(Duration.ofSeconds(60));
            return driver;
        });
    }

    public void open(String address) {
        driver().get(address);
    }

    /** Waits for the element. */
    public WebElement find(String selector) {
        return driver().findElement(By.cssSelector(selector));
    }

    public String script(String expression) {
        return String.valueOf(driver().executeScript("return " + expression));
    }

    /** Runs it as one of the page's own. */
    public void addScript(String source) {
        driver().executeScript(
                        "document.head.append(Object.assign(document.createElement('script'), { text: arguments[0] }))",
                        source);
    }

    public double number(String expression) {
        return Double.parseDouble(script(expression));
    }

    public Actions actions() {
        return new Actions(driver(), Duration.ZERO);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (!started.containsKey(kind)) return;
        double loaded = number("performance.getEntriesByType('resource').length");
        if (kind == Kind.CHROMIUM)
            driver().manage().logs().get("browser").forEach(entry -> console.add(entry.toString()));
        List<String> messages = List.copyOf(console);
        console.clear();
        assertThat(messages).as("the console").isEmpty();
        assertThat(loaded).as("resources loaded").isZero();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        started.values().forEach(RemoteWebDriver::quit);
        started.clear();
    }

    /** Skips the test if it is not installed, except in CI. */
    private static RemoteWebDriver chromium() {
        Optional<File> chromium = onPath("chromium");
        Optional<File> driver = onPath("chromedriver");
        assumeTrue(
                System.getenv("CI") != null || (chromium.isPresent() && driver.isPresent()),
                "needs chromium and chromedriver");
        var options = new ChromeOptions().setBinary(chromium.orElseThrow());
        options.addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-background-networking",
                "--disable-component-update",
                "--window-size=1400,1100");
        if ("root".equals(System.getProperty("user.name"))) options.addArguments("--no-sandbox");
        options.setCapability("goog:loggingPrefs", Map.of("browser", "ALL"));
        return new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(driver.orElseThrow())
                        .build(),
                options);
    }

    /** Skips the test if it is not installed, except in CI. */
    private RemoteWebDriver firefox() {
        Optional<File> firefox = onPath("firefox-esr").or(() -> onPath("firefox"));
        Optional<File> geckodriver = onPath("geckodriver");
        assumeTrue(
                System.getenv("CI") != null || (firefox.isPresent() && geckodriver.isPresent()),
                "needs firefox and geckodriver");
        var options = new FirefoxOptions()
                .setBinary(firefox.orElseThrow().toPath())
                .addArguments("-headless")
                .addPreference("network.dns.disabled", true) // It would call its maker's services.
                .enableBiDi();
        var driver = new FirefoxDriver(
                new GeckoDriverService.Builder()
                        .usingDriverExecutable(geckodriver.orElseThrow())
                        .build(),
                options);
        driver.script().addJavaScriptErrorHandler(error -> console.add(error.getText()));
        driver.script().addConsoleMessageHandler(message -> console.add(message.getText()));
        return driver;
    }

    private static Optional<File> onPath(String program) {
        return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .map(place -> new File(place, program))
                .filter(File::canExecute)
                .findFirst();
    }
}
