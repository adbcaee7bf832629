package dev.treadle.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;

/** Linux's {@code perf stat}, counting one event in all threads of a running process. */
final class Perf implements AutoCloseable {
    static final String INSTRUCTIONS = "instructions";

    private final Process perf;

    /** Returns once the counting has begun. */
    Perf(String event, long pid) throws IOException {
        // perf starts the shell when its counters are on, and reports when the shell's input ends.
        var command = List.of("perf", "stat", "-x,", "-e", event, "-p", "" + pid, "--", "sh", "-c", "echo; cat");
        var builder = new ProcessBuilder(command);
        builder.environment().put("LC_ALL", "C");
        perf = builder.start();
        perf.inputReader().readLine();
    }

    /** Tells whether the machine has the counter, and this user may read it. Most virtual machines have none. */
    static boolean supports(String event) throws IOException, InterruptedException {
        if (!Tool.PERF.isInstalled()) return false;
        try {
            return !Double.isNaN(parse(Tool.output(List.of("perf", "stat", "-x,", "-e", event, "true"))));
        } catch (BenchException refused) {
            return false;
        }
    }

    /** Returns the count, or NaN. */
    double stop() throws IOException {
        perf.getOutputStream().close();
        return parse(new String(perf.getErrorStream().readAllBytes(), UTF_8));
    }

    /** A processor with two kinds of core has a line for each kind. */
    static double parse(String report) {
        return report.lines()
                .filter(line -> line.matches("[\\d.]+,.*"))
                .mapToDouble(line -> Double.parseDouble(line.substring(0, line.indexOf(','))))
                .reduce(Double::sum)
                .orElse(Double.NaN);
    }

    @Override
    public void close() {
        perf.destroy();
    }
}
