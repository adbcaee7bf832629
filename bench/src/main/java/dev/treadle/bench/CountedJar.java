package dev.treadle.bench;

import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.MTD_void;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import dev.treadle.bench.peer.Counters;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes a copy of treadle.jar that calls {@link Counters} before each lock, atomic write, call of epoll and clock read. */
final class CountedJar {
    private static final Pattern ATOMIC_WRITE = Pattern.compile("(weakC|c)ompareAnd.*|getAnd.*|.*AndGet");
    private static final ClassDesc COUNTERS = ClassDesc.of(Counters.class.getName());

    enum Event {
        LOCK,
        ATOMIC_WRITE,
        CONTENDED_LOCK,
        EPOLL_WAIT,
        EPOLL_BLOCK,
        EPOLL_CONTROL,
        EPOLL_INTERRUPT,
        POLL_ATTEMPT,
        WALL_CLOCK_IN_ROUND,
        CPU_CLOCK_IN_ROUND
    }

    /** @param owner the simple name of the class whose code has the event */
    record Site(Event event, String owner) {}

    private final List<Site> sites = new ArrayList<>();

    CountedJar(Path original, Path copy) throws IOException {
        Files.copy(original, copy, REPLACE_EXISTING);
        try (var loader = new URLClassLoader(new URL[] {original.toUri().toURL()});
                FileSystem jar = FileSystems.newFileSystem(copy);
                Stream<Path> entries = Files.walk(jar.getPath("dev"))) {
            var classFile = ClassFile.of(
                    ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.ofResourceParsing(loader)));
            for (Path entry :
                    entries.filter(path -> path.toString().endsWith(".class")).toList()) {
                ClassModel model = classFile.parse(Files.readAllBytes(entry));
                String owner = simpleName(model.thisClass().asInternalName());
                var counting = ClassTransform.transformingMethodBodies((code, next) -> rewrite(owner, code, next));
                Files.write(entry, classFile.transformClass(model, counting));
            }
        }
    }

    /** In the order of their counters, which begin at {@link Counters#FIRST_FREE}. */
    List<Site> sites() {
        return sites;
    }

    private void rewrite(String owner, CodeBuilder code, CodeElement element) {
        if (!(element instanceof InvokeInstruction call)) {
            code.with(element);
            return;
        }
        String method = call.name().stringValue();
        String target = simpleName(call.owner().asInternalName()) + "." + method;
        switch (target) {
            case "SpinLock.contend" -> count(code, "count", Event.CONTENDED_LOCK, owner);
            case "Epoll$Buffer.awaitMillis" -> count(code, "count", Event.EPOLL_WAIT, owner);
            case "Netpoller.block" -> count(code, "count", Event.EPOLL_BLOCK, owner);
            case "Epoll.watch" -> count(code, "count", Event.EPOLL_CONTROL, owner);
            case "KernelPoller.interrupt" -> count(code, "count", Event.EPOLL_INTERRUPT, owner);
            case "Netpoller.poll" -> count(code, "count", Event.POLL_ATTEMPT, owner);
            case "System.nanoTime" -> count(code, "countInRound", Event.WALL_CLOCK_IN_ROUND, owner);
            case "ThreadProbe.cpuNanos" -> count(code, "countInRound", Event.CPU_CLOCK_IN_ROUND, owner);
            case "Sysmon.round" -> code.invokestatic(COUNTERS, "beginRound", MTD_void);
            default -> {
                if (method.equals("lock") && !target.endsWith("Mutex.lock")) {
                    count(code, "count", Event.LOCK, owner);
                } else if (ATOMIC_WRITE.matcher(method).matches() && !owner.equals("SpinLock")) {
                    count(code, "count", Event.ATOMIC_WRITE, owner);
                }
            }
        }
        code.with(call);
        if (target.equals("Sysmon.round")) code.invokestatic(COUNTERS, "endRound", MTD_void);
    }

    private void count(CodeBuilder code, String method, Event event, String owner) {
        var site = new Site(event, owner);
        if (!sites.contains(site)) sites.add(site);
        code.loadConstant(Counters.FIRST_FREE + sites.indexOf(site))
                .invokestatic(COUNTERS, method, MethodTypeDesc.of(CD_void, CD_int));
    }

    private static String simpleName(String internalName) {
        return internalName.substring(internalName.lastIndexOf('/') + 1);
    }
}
