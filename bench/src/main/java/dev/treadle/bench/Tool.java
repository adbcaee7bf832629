package dev.treadle.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** A program from the PATH that some peer or row needs. */
enum Tool {
    GO("Install Go (https://go.dev/dl), or leave it out with --peers treadle,jdk."),
    WRK("Install it (apt-get install wrk), or name rows other than the serve rows."),
    TASKSET("It comes with Linux's util-linux. Name rows other than serve-1 and serve-256."),
    PERF("Install it (apt-get install linux-perf).");

    private final String remedy;

    Tool(String remedy) {
        this.remedy = remedy;
    }

    boolean isInstalled() {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, program())));
    }

    void require() {
        if (!isInstalled()) throw new BenchException("found no " + program() + " on the PATH. " + remedy);
    }

    /** Runs a command that must succeed, and returns what it printed. */
    static String output(List<String> command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) throw new BenchException(String.join(" ", command) + " failed:\n" + output);
        return output;
    }

    private String program() {
        return name().toLowerCase(Locale.ROOT);
    }
}
