package dev.treadle.internal.launch;

import dev.treadle.internal.jdk.JavaLauncher;
import dev.treadle.internal.jdk.JavaLauncher.Mode;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The user's program: loaded and checked as by {@code java}, and not yet initialized. */
final class Program {
    private final Class<?> mainClass;
    private final Method main;
    private final String[] arguments;

    /** Loads the program that is first in {@code command}; its arguments follow. */
    Program(Mode mode, String[] command) {
        mainClass = JavaLauncher.loadMainClass(mode, command[0]);
        main = JavaLauncher.mainMethod(mainClass);
        arguments = mode == Mode.SOURCE ? command : Arrays.copyOfRange(command, 1, command.length);
    }

    /** Initializes the main class and calls {@code main} on this thread. Returns what either threw. */
    @Nullable
    Throwable run() {
        Throwable failure;
        try {
            Class.forName(mainClass.getName(), true, mainClass.getClassLoader());
            Object receiver = null;
            if (!Modifier.isStatic(main.getModifiers())) {
                Constructor<?> constructor = mainClass.getDeclaredConstructor();
                constructor.setAccessible(true);
                receiver = constructor.newInstance();
            }
            if (main.getParameterCount() == 0) main.invoke(receiver);
            else main.invoke(receiver, (Object) arguments);
            return null;
        } catch (InvocationTargetException e) {
            failure = Objects.requireNonNull(e.getCause());
        } catch (Throwable e) {
            failure = e;
        }
        hideLauncher(failure, Collections.newSetFromMap(new IdentityHashMap<>()));
        return failure;
    }

    /** Cuts the frames below {@code main} from each stack trace, since {@code java} shows none. */
    private static void hideLauncher(@Nullable Throwable failure, Set<Throwable> seen) {
        if (failure == null || !seen.add(failure)) return;
        StackTraceElement[] frames = failure.getStackTrace();
        int end = frames.length - 1;
        while (end >= 0 && !frames[end].getClassName().equals(Program.class.getName())) end--;
        if (end >= 0) {
            while (end > 0 && "java.base".equals(frames[end - 1].getModuleName())) end--; // Reflection.
            failure.setStackTrace(Arrays.copyOf(frames, end));
        }
        hideLauncher(failure.getCause(), seen);
        for (Throwable suppressed : failure.getSuppressed()) hideLauncher(suppressed, seen);
    }
}
