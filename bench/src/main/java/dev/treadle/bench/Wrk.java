package dev.treadle.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What one run of the load generator wrk found. */
record Wrk(long requests, double p99Millis) {
    private static final Pattern REPORT = Pattern.compile("99%\\s+([\\d.]+)(us|ms|s)\\s+(\\d+) requests in");

    /** Loads a server on loopback. */
    static Wrk load(List<String> prefix, int port, int connections, int seconds)
            throws IOException, InterruptedException {
        var command = new ArrayList<>(prefix);
        // wrk leaves an answer out of its percentiles when it is later than the timeout.
        command.addAll(List.of("wrk", "-t1", "-c" + connections, "-d" + seconds + "s", "--timeout=10s", "--latency"));
        command.add("http://127.0.0.1:" + port + "/");
        return parse(Tool.output(command));
    }

    static Wrk parse(String report) {
        Matcher figures = REPORT.matcher(report);
        if (!figures.find() || report.contains("Socket errors") || report.contains("Non-2xx")) {
            throw new BenchException("wrk met errors:\n" + report);
        }
        double millisPerUnit = switch (figures.group(2)) {
            case "us" -> 0.001;
            case "ms" -> 1;
            default -> 1000;
        };
        return new Wrk(Long.parseLong(figures.group(3)), Double.parseDouble(figures.group(1)) * millisPerUnit);
    }
}
