package dev.treadle.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Command prefixes that pin a process to one of the cores that this process may use. */
final class Cores {
    private static final String ALLOWED = "Cpus_allowed_list:";

    private Cores() {}

    static List<String> first() throws IOException {
        return pin(0);
    }

    static List<String> second() throws IOException {
        return pin(1);
    }

    private static List<String> pin(int index) throws IOException {
        int[] allowed = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith(ALLOWED))
                .flatMap(line ->
                        Arrays.stream(line.substring(ALLOWED.length()).strip().split(",")))
                .map(range -> range.split("-"))
                .flatMapToInt(ends ->
                        IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1])))
                .toArray();
        if (allowed.length < 2) throw new BenchException("the server and wrk need a core each, and there is only one");
        return List.of("taskset", "-c", Integer.toString(allowed[index]));
    }
}
