// The service renders every screen. These modules fetch them, and send what a person does.

import "./feedback.js";
import "./search.js";
import { start } from "./navigation.js";

start();
