package dev.treadle.cli.profile;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import one.convert.Arguments;
import one.convert.CallStack;
import one.convert.FlameGraph;
import one.convert.Frame;

/**
 * Writes a profile as a flame graph in one file, with async-profiler's converter. {@code flame.js} gives its page our units
 * and legend. It is public for the commands only, and may change in any release.
 */
public final class FlamePage {
    /** A browser's canvas holds about 2,000 rows. */
    private static final int MOST_FRAMES = 1500;
    /** In percent of the whole. Narrower frames are left out, to keep the page small. */
    private static final double NARROWEST = 0.001;

    private static final String NAMES_BEGIN = "\nconst cpool = [";
    private static final String NAMES_END = "\n];\nunpack(cpool);";
    private static final String CHARSET = "<meta charset='utf-8'>";
    private static final String HEAD = """

            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; \
            style-src 'unsafe-inline'; img-src data:">
            <link rel="icon" href="data:,">""";

    private final Profile profile;

    /** Reads gzipped pprof. */
    public FlamePage(InputStream pprof) throws IOException {
        this.profile = Profile.read(pprof);
    }

    public void write(String title, OutputStream out) throws IOException {
        String page = draw();
        int head = find(page, CHARSET) + CHARSET.length();
        int names = find(page, NAMES_BEGIN);
        int code = find(page, NAMES_END);
        int end = page.lastIndexOf("</body>");
        Json facts = new Json()
                .put("title", Text.inert(title))
                .put("type", Text.inert(profile.type()))
                .put("timed", isTimed())
                .put("seconds", profile.durationNanos() / 1e9);
        String whole = page.substring(0, head)
                + HEAD
                + page.substring(head, names)
                + inScript(page.substring(names, code))
                + page.substring(code, end)
                + "<script>const profile = " + inScript(facts.toString()) + ";\n" + script() + "</script>"
                + page.substring(end);
        out.write(whole.getBytes(UTF_8));
    }

    private String draw() throws IOException {
        var options = new Arguments();
        options.minwidth = NARROWEST;
        var graph = new FlameGraph(options);
        var stack = new CallStack();
        for (Profile.Sample sample : profile.samples()) {
            // Microseconds keep the sums within the whole numbers that JavaScript has.
            long value = isTimed() ? Math.ceilDiv(sample.value(), 1000) : sample.value();
            if (value <= 0) continue;
            stack.clear();
            List<String> outermostFirst = sample.stack().reversed();
            for (String name : outermostFirst.subList(0, Math.min(outermostFirst.size(), MOST_FRAMES))) {
                stack.push(name.isEmpty() ? "?" : Text.inert(name), colourOf(name));
            }
            graph.addSample(stack, value);
        }
        var page = new ByteArrayOutputStream();
        graph.dump(page);
        return page.toString(UTF_8);
    }

    private boolean isTimed() {
        return profile.unit().equals("nanoseconds");
    }

    /** The converter colours a frame by its type. {@code flame.js} has the same three in its legend. */
    private static byte colourOf(String name) {
        int dot = name.lastIndexOf('.');
        if (dot < 0 || name.startsWith("[") || name.startsWith("treadle.")) return Frame.TYPE_KERNEL;
        var frame = new StackTraceElement(name.substring(0, dot), name.substring(dot + 1), null, 0);
        return Frames.isProgram(frame) ? Frame.TYPE_JIT_COMPILED : Frame.TYPE_CPP;
    }

    /** The converter quotes names for JavaScript but not for HTML, where {@code </script>} in a string ends the script. */
    private static String inScript(String literals) {
        return literals.replace("<", "\\u003c");
    }

    private static int find(String page, String mark) {
        int index = page.indexOf(mark);
        if (index < 0) throw new IllegalStateException("The converter's page has changed: it lacks " + mark.strip());
        return index;
    }

    private static String script() throws IOException {
        try (InputStream in = Objects.requireNonNull(FlamePage.class.getResourceAsStream("flame.js"))) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
