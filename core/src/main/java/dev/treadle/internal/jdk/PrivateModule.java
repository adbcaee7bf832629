package dev.treadle.internal.jdk;

import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A loader for one class, which so has a module of its own. What the JDK opens to that stays closed to the application, whose
 * module Treadle may share. The class's initializer passes a result to its loader, which saves linking a reflective call.
 */
public final class PrivateModule<T> extends ClassLoader implements Consumer<T> {
    private final Class<T> resultType;
    private @Nullable T result;

    public PrivateModule(Class<T> resultType) {
        super("treadle-private", null);
        this.resultType = resultType;
    }

    /** The class sees the JDK, whatever Treadle's own loader hides, and the type of its result. */
    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        return name.equals(resultType.getName()) ? resultType : super.findClass(name);
    }

    /** Defines and initializes the class, and returns its result. */
    public T run(byte[] classFile) throws ClassNotFoundException {
        Class.forName(defineClass(null, classFile, 0, classFile.length).getName(), true, this);
        return Objects.requireNonNull(result);
    }

    @Override
    public void accept(T given) {
        result = given;
    }
}
