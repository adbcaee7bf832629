package dev.treadle.cli.profile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.protobuf.CodedOutputStream;
import dev.treadle.cli.Browser;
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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Alert;
import org.openqa.selenium.WebElement;

/** The flame graph in Chromium, used as a person would. */
@Timeout(120)
class FlamePageIT {
    /** Written by an earlier release, from {@code Menagerie}. */
    private static final Path STORED = Path.of("src/test/resources/dev/treadle/cli/profile/goroutine.pb.gz");

    private static final int ROW = 16;

    @RegisterExtension
    static final Browser browser = new Browser();

    @TempDir
    Path directory;

    @Test
    void aStoredProfileOpensAndCanBeSearched() throws IOException {
        open(Files.readAllBytes(STORED), "stored");
        assertThat(browser.find("h1").getText()).isEqualTo("stored: 21 goroutines");
        browser.find("#search").click();
        Alert question = browser.driver().switchTo().alert();
        question.sendKeys("Menagerie.leak");
        question.accept();
        assertThat(browser.find("#matchval").getText()).isEqualTo("14.29%");
        assertThat(browser.driver().getPageSource()).contains("Copyright The async-profiler authors");
    }

    @Test
    void pointingShowsATimeAndClickingZooms() throws IOException {
        open(profile(List.of("a.Left.run", "b.Right.run", "c.Right.run", "d.Right.run")), "four");
        assertThat(browser.find("h1").getText()).isEqualTo("four: 1 s of cpu time in 2 s");
        WebElement canvas = browser.find("#canvas");
        int quarter = canvas.getSize().getWidth() / 4;
        browser.actions().moveToElement(canvas, -quarter - 20, -ROW / 2).perform();
        assertThat(browser.find("#status").getText()).contains("a.Left.run", "(250 ms, 25.00%)");
        browser.actions().click().moveToElement(canvas, quarter, -ROW / 2).perform();
        assertThat(browser.find("#status").getText()).contains("a.Left.run");
    }

    @Test
    void namesStayText() throws IOException {
        String markup = "</script><img src=x onerror=document.title=1><!--<script>";
        // The converter writes a shared prefix of 28 characters as "<".
        String prefix = "p".repeat(28);
        List<String> names = List.of(
                markup, "A.<init>", "q'\"\\<`${1}", "日本\u2028語", "/*frames:*/", prefix + "!", prefix + "/script><b>");
        open(profile(Stream.concat(names.stream(), Stream.of("two\nlines")).toList()), markup);
        assertThat(browser.find("h1").getText()).startsWith(markup + ": ");
        assertThat(browser.driver().getTitle()).isEqualTo(markup);
        assertThat(browser.number("document.querySelectorAll('img, b').length")).isZero();
        assertThat(browser.script("levels[1].map(frame => frame.title).join('\\n')")
                        .split("\n", -1))
                .containsAll(names)
                .contains("two\\x0alines");
    }

    @Test
    void anEmptyProfileSaysSoAndADamagedOneIsRefused() throws IOException {
        open(profile(List.of()), "idle");
        assertThat(browser.find("h1").getText()).isEqualTo("idle: nothing was recorded in 2 s");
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
        browser.open(page.toUri().toString());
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
