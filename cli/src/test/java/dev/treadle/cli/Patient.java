package dev.treadle.cli;

import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A program on two Ps, with its socket in a directory of the test's, and the commands that examine it. */
record Patient(Running child, Path sockets) implements AutoCloseable {
    /** Returns once the program has printed "ready". */
    static Patient start(ChildJvm jvm, Path sockets, Class<?> main, String... args) throws Exception {
        return start(jvm, "2g", sockets, main, args);
    }

    static Patient start(ChildJvm jvm, String heap, Path sockets, Class<?> main, String... args) throws Exception {
        jvm.flags("-Dtreadle.control.dir=" + sockets, "-XX:ActiveProcessorCount=2", "-Xmx" + heap);
        var patient = new Patient(jvm.start(main, args), sockets);
        try {
            patient.child.awaitOutput("ready");
            return patient;
        } catch (Throwable e) {
            patient.close();
            throw e;
        }
    }

    static ProcessBuilder cli(Path sockets, String... args) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String jar = Path.of("target", "treadle.jar").toAbsolutePath().toString();
        var command = new ArrayList<>(List.of(java, "-XX:TieredStopAtLevel=1", "-jar", jar));
        command.addAll(List.of(args));
        command.addAll(List.of("--dir", sockets.toString()));
        return new ProcessBuilder(command);
    }

    static JsonNode parse(String json) {
        return JsonMapper.shared().readTree(json);
    }

    long pid() {
        return child.process().pid();
    }

    ProcessBuilder command(String name, String... options) {
        var args = new ArrayList<>(List.of(name, String.valueOf(pid())));
        args.addAll(List.of(options));
        return cli(sockets, args.toArray(String[]::new));
    }

    Result run(String name, String... options) throws Exception {
        return Checkout.finish(command(name, options));
    }

    String ask(String name, String... options) throws Exception {
        return run(name, options).successfulOut();
    }

    @Override
    public void close() throws IOException {
        child.close();
    }
}
