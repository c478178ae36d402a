use super::flags;

#[test]
fn python_reports_only_a_silent_catch_of_everything() {
    let source = "try: f()
except KeyError: pass
except (OSError, Exception) as error: BAD
    pass
try: f()
except Exception:
    # The cache is only a speed-up.
    pass
except BaseException: log()
except: BAD
    pass  # TODO
";
    flags("python.error.swallowed", "a.py", source);
}

#[test]
fn javascript_and_go() {
    let source = "try { f() } catch (e) {} BAD\ntry { f() } catch { /* optional */ }\ntry { f() } catch { g() }\n\
        try { f() } catch (_) {}\ntry { await socket.close() } catch {}\ntry { killChild(pid(a)) } catch {}\n";
    flags("javascript.error.swallowed", "a.js", source);
    let source = "package a
func f() {
	if err := g(); err != nil { BAD
	}
	if err != nil {
		// The file may not exist yet.
	}
	if err != nil {
		return
	}
}
";
    flags("go.error.swallowed", "a.go", source);
}

#[test]
fn work_with_a_fallback_is_optional_and_lost_work_is_not() {
    let source = "def f(text, rows):
    language = 'en'
    try: language = detect(text)
    except Exception: pass
    try: text = text.decode()
    except Exception: pass
    try: price = parse(text)
    except Exception: pass BAD
    try:
        language = detect(text)
        save(language)
    except Exception: pass BAD
    try: return parse(text)
    except Exception: pass
    return None
def g(text):
    try: return parse(text)
    except Exception: pass BAD
def h():
    try:
        import resource
        resource.raise_limits()
    except Exception: pass
    # Best effort: the page reloads anyway.
    try: notify()
    except Exception: pass
    try: save()
    finally:
        try: tidy()
        except Exception: pass
    return 1
";
    flags("python.error.swallowed", "a.py", source);
    let long = format!(
        "x = 0\ntry:\n{}except: pass BAD\n",
        "    x = f()\n".repeat(13)
    );
    flags("python.error.swallowed", "a.py", &long);
    let source = "let zone;\ntry { zone = find() } catch {}\n\
        try { localStorage.setItem(a, b) } catch {}\ntry { store.setItem(a, b) } catch {} BAD\n";
    flags("javascript.error.swallowed", "a.js", source);
}
