package dev.treadle.cli.profile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.protobuf.CodedOutputStream;
import dev.treadle.cli.Chromium;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Alert;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;

/** The flame graph in Chromium, used as a person would. Any message on the console fails a test. */
@Timeout(120)
class FlamePageIT {
    /** Written by an earlier release, from {@code Menagerie}. */
    private static final Path STORED = Path.of("src/test/resources/dev/treadle/cli/profile/goroutine.pb.gz");

    private static final int ROW = 16;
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
        assertThat(browser.executeScript("return performance.getEntriesByType('resource').length"))
                .isEqualTo(0L);
    }

    @Test
    void aStoredProfileOpensAndCanBeSearched() throws IOException {
        open(Files.readAllBytes(STORED), "stored");
        assertThat(find("h1").getText()).isEqualTo("stored: 21 goroutines");
        find("#search").click();
        Alert question = browser.switchTo().alert();
        question.sendKeys("Menagerie.leak");
        question.accept();
        assertThat(find("#matchval").getText()).isEqualTo("14.29%");
        assertThat(browser.getPageSource()).contains("Copyright The async-profiler authors");
    }

    @Test
    void pointingShowsATimeAndClickingZooms() throws IOException {
        open(profile(List.of("a.Left.run", "b.Right.run", "c.Right.run", "d.Right.run")), "four");
        assertThat(find("h1").getText()).isEqualTo("four: 1 s of cpu time in 2 s");
        WebElement canvas = find("#canvas");
        int quarter = canvas.getSize().getWidth() / 4;
        new Actions(browser).moveToElement(canvas, -quarter - 20, -ROW / 2).perform();
        assertThat(find("#status").getText()).contains("a.Left.run", "(250 ms, 25.00%)");
        new Actions(browser).click().moveToElement(canvas, quarter, -ROW / 2).perform();
        assertThat(find("#status").getText()).contains("a.Left.run");
    }

    @Test
    void namesStayText() throws IOException {
        String markup = "</script><img src=x onerror=document.title=1><!--<script>";
        // The converter writes a shared prefix of 28 characters as "<".
        String prefix = "p".repeat(28);
        List<String> names = List.of(
                markup, "A.<init>", "q'\"\\<`${1}", "日本\u2028語", "/*frames:*/", prefix + "!", prefix + "/script><b>");
        open(profile(Stream.concat(names.stream(), Stream.of("two\nlines")).toList()), markup);
        assertThat(find("h1").getText()).startsWith(markup + ": ");
        assertThat(browser.getTitle()).isEqualTo(markup);
        assertThat(browser.executeScript("return document.querySelectorAll('img, b').length"))
                .isEqualTo(0L);
        assertThat(String.valueOf(browser.executeScript("return levels[1].map(frame => frame.title).join('\\n')"))
                        .split("\n", -1))
                .containsAll(names)
                .contains("two\\x0alines");
    }

    @Test
    void anEmptyProfileSaysSoAndADamagedOneIsRefused() throws IOException {
        open(profile(List.of()), "idle");
        assertThat(find("h1").getText()).isEqualTo("idle: nothing was recorded in 2 s");
        byte[] whole = Files.readAllBytes(STORED);
        assertThatIOException().isThrownBy(() -> open(Arrays.copyOf(whole, whole.length / 2), ""));
        assertThatIOException()
                .isThrownBy(() -> open(gzip(message(out -> out.writeString(2, "some other file"))), ""))
                .withMessageContaining("pprof");
    }

    private void open(byte[] pprof, String title) throws IOException {
        Path page = Files.createTempFile(directory, "", ".html");
        try (OutputStream out = Files.newOutputStream(page)) {
            new FlamePage(new ByteArrayInputStream(pprof)).write(title, out);
        }
        browser.get(page.toUri().toString());
    }

    private static WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    /** Each method has 250 ms, in a stack of its own. Values are packed, as pprof itself writes them. */
    private static byte[] profile(List<String> methods) throws IOException {
        return gzip(message(profile -> {
            for (String text : List.of("", "cpu", "nanoseconds")) profile.writeString(6, text);
            profile.writeByteArray(1, pair(1, 2));
            profile.writeInt64(10, 2_000_000_000);
            for (int i = 0; i < methods.size(); i++) {
                int id = i + 3;
                profile.writeString(6, methods.get(i));
                profile.writeByteArray(5, pair(id, id));
                profile.writeByteArray(4, message(location -> {
                    location.writeInt64(1, id);
                    location.writeByteArray(4, pair(id, 0));
                }));
                profile.writeByteArray(2, message(sample -> {
                    sample.writeInt64(1, id);
                    sample.writeByteArray(2, message(values -> values.writeInt64NoTag(250_000_000)));
                }));
            }
        }));
    }

    private interface Fields {
        void writeTo(CodedOutputStream out) throws IOException;
    }

    private static byte[] pair(int first, int second) throws IOException {
        return message(out -> {
            out.writeInt64(1, first);
            out.writeInt64(2, second);
        });
    }

    private static byte[] message(Fields fields) throws IOException {
        var bytes = new ByteArrayOutputStream();
        CodedOutputStream out = CodedOutputStream.newInstance(bytes);
        fields.writeTo(out);
        out.flush();
        return bytes.toByteArray();
    }

    private static byte[] gzip(byte[] plain) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(bytes)) {
            out.write(plain);
        }
        return bytes.toByteArray();
    }
}
